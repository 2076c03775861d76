"""Models of the box scene."""
