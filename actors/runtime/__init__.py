"""Internal. The live driver: the Pykka actors, the journal, the ports and the clock."""
