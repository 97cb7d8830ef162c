"""Reference implementations of the batch calls, as Python loops over any mapping."""

BATCH_CALL_NAMES = ["get_many", "contains_many", "set_many", "add_many", "delete_many", "factorize"]
COMBINE_FUNCTIONS = {
    "sum": lambda current, value: current + value,
    "min": min,
    "max": max,
    "first": lambda current, _: current,
    "last": lambda _, value: value,
}


def make_arguments(name, keys):
    """Return the minimal arguments with which the batch call `name` accepts any `keys`."""
    return {"get_many": (keys, -1), "set_many": (keys, keys)}.get(name, (keys,))


def get_many(mapping, keys, *default):
    return [mapping.get(key, *default) if default else mapping[key] for key in keys]


def contains_many(mapping, keys):
    return [key in mapping for key in keys]


def set_many(mapping, keys, values):
    for key, value in zip(keys, values, strict=True):
        mapping[key] = value


def add_many(mapping, keys, amounts=1):
    for key, amount in zip(keys, amounts if type(amounts) is list else [amounts] * len(keys), strict=True):
        mapping[key] = mapping.get(key, 0) + amount


def factorize(mapping, keys):
    return [mapping.setdefault(key, len(mapping)) for key in keys]


def delete_many(mapping, keys):
    initial_length = len(mapping)
    for key in keys:
        if key in mapping:
            del mapping[key]
    return initial_length - len(mapping)


def aggregate(mapping, keys, values, how):
    for key, value in zip(keys, values, strict=True):
        if value is not None and value == value:
            mapping[key] = COMBINE_FUNCTIONS[how](mapping[key], value) if key in mapping else value
