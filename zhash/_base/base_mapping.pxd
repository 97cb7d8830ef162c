include "mutation_header.pxi"
include "in_place_header.pxi"
include "insert_buffer_header.pxi"
