"""Internal. The live driver: Pykka, processes, clocks and run folders."""
