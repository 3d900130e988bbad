"""Scripted agents: what they make of a prompt, what they do, and what they show."""
