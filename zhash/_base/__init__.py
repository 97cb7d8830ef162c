"""The base class of the mappings, which _batch, _files and _containers share."""
