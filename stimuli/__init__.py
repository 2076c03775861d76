"""Shapes, materials, rigid-body scenes and the sound they make."""
