"""Strings and numbers, as PHP reads and writes them."""
