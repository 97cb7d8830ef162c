"""PHP's arrays, variable model and serialize format, on the same table as OrderedZHash."""

from zhash.php._errors import ConversionWarning, UnserializeError
from zhash.php._format.reader import maybe_unserialize, session_decode, unserialize
from zhash.php._format.repair import repair
from zhash.php._format.replace import replace
from zhash.php._format.tokens import is_serialized
from zhash.php._format.writer import serialize, session_encode
from zhash.php._functions.dump import debug_zval_dump, print_r, var_dump, var_export
from zhash.php._functions.operators import (
    compare,
    gettype,
    is_numeric,
    loose_equal,
    strict_equal,
    to_array,
    to_bool,
    to_float,
    to_int,
    to_object,
    to_string,
)
from zhash.php._model.public_types import Array, Custom, EnumCase, Object, Properties, Ref
from zhash.php._model.public_types import _restore_array as _restore_array  # Pickles name these two.
from zhash.php._model.public_types import _restore_slots as _restore_slots
from zhash.php._model.value_model import Resource, to_python
from zhash.php._scope import Scope

__all__ = [
    "Array",
    "ConversionWarning",
    "Custom",
    "EnumCase",
    "Object",
    "Properties",
    "Ref",
    "Resource",
    "Scope",
    "UnserializeError",
    "compare",
    "debug_zval_dump",
    "gettype",
    "is_numeric",
    "is_serialized",
    "loose_equal",
    "maybe_unserialize",
    "print_r",
    "repair",
    "replace",
    "serialize",
    "session_decode",
    "session_encode",
    "strict_equal",
    "to_array",
    "to_bool",
    "to_float",
    "to_int",
    "to_object",
    "to_python",
    "to_string",
    "unserialize",
    "var_dump",
    "var_export",
]
