"""Reads what agents have used from their programs' own records, and prices it."""
