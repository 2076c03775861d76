"""Studies: their file, tasks, clips, database and web pages."""
