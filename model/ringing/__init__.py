"""The parts of the modal listener."""
