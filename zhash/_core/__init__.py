"""Keys, values, the table and its table object. Only this package knows a table's memory layout."""
