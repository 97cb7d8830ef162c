"""Saving and loading: the file header and file I/O around the core's table image."""
