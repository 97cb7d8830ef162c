include "value_header.pxi"
include "key_header.pxi"
include "hashing_header.pxi"
