"""The list of all cells, ordered so that consecutive cells reuse cached input data."""

from benchmarks import (
    batch,
    collection_types,
    collisions,
    columns,
    files,
    group_by,
    memory,
    operations,
    order,
    php_format,
    php_values,
    prefetch,
    programs,
    records,
    sets,
    threads,
)

MODULES = (
    operations,
    programs,
    prefetch,
    records,
    collection_types,
    sets,
    collisions,
    memory,
    batch,
    columns,
    group_by,
    files,
    order,
    threads,
    php_values,
    php_format,
)
CELLS = [cell for module in MODULES for cell in module.generate_cells()]
