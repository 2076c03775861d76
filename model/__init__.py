"""Listeners: a waveform goes in, beliefs about the scene come out."""
