include "global_lock_header.pxi"
include "node_header.pxi"
include "reference_header.pxi"
include "handle_header.pxi"
include "resource_header.pxi"
include "from_python_header.pxi"

# to_python.pxi
cdef object convert_arrays_to_builtins(Handle handle)
cdef dict convert_to_builtin_dict(Handle handle)
