"""Batch calls, which look up the rows of a column in batches and return a list or an array."""
