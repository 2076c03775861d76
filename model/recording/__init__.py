"""Listening to real recordings, whose size, level, start and room are unknown."""
