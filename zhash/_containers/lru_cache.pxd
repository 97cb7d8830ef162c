include "lru_iterator_header.pxi"
