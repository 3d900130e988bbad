"""The terms in which a program's file describes its screen, and the parts that programs share."""
