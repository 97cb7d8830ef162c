include "rank_index_header.pxi"
include "table_object_header.pxi"
include "join_header.pxi"
