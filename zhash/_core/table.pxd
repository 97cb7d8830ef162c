include "arena_header.pxi"
include "index_header.pxi"
include "policy_header.pxi"
include "resize_header.pxi"
