include "chunk_header.pxi"
include "column_reader_header.pxi"
