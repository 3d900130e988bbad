"""A holder's account of what its agent says. It does no I/O, so the simulator's holder keeps the same one.

An agent's messages may have any shape and size. Nothing here raises at one, and all that is kept has a bound.
"""
