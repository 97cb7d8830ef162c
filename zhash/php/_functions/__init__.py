"""PHP's functions on any value: casts, comparisons and dumps."""
