"""Data only: transcripts, traces and plans for demos and tests."""
