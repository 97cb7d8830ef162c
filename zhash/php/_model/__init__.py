"""The PHP value model: arrays, references, objects and resources."""
