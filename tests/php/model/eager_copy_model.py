"""Applies random operations to arrays, children, references and iterators, and to an eager-copy model."""

import random
from dataclasses import dataclass, field

from tests.php.support import check_table_invariants
from zhash.php import Array, Ref

KEYS = [0, 1, 2, 5, "a", "b"]
LITERALS = [1, "x", [], [[1], [2], [3]], {"a": [[4]], 0: {"b": []}}]


@dataclass(eq=False)
class Variable:
    """Storage for one value. It belongs to a single element unless `ref` is set."""

    value: object
    ref: Ref | None = None


@dataclass(eq=False)
class Element:
    variable: Variable


@dataclass(eq=False)
class ArrayModel:
    elements: dict = field(default_factory=dict)

    def renumber_keys(self, prepended_values=()):
        entries = [*((0, Element(Variable(value))) for value in prepended_values), *self.elements.items()]
        self.elements = {}
        indices = iter(range(len(entries)))
        for key, element in entries:
            self.elements[key if isinstance(key, str) else next(indices)] = element

    def get_value(self, key):
        return self.elements[key].variable.value

    def set_value(self, key, value):
        self.elements.setdefault(key, Element(Variable(None))).variable.value = value

    def find_descendants(self):
        found, pending = set(), [self]
        while pending:
            if isinstance(model := pending.pop(), ArrayModel) and model not in found:
                found.add(model)
                pending += map(model.get_value, model.elements)
        return found


def copy_to_model(value):
    if isinstance(value, list | dict):
        pairs = enumerate(value) if isinstance(value, list) else value.items()
        return ArrayModel({key: Element(Variable(copy_to_model(item))) for key, item in pairs})
    if isinstance(value, ArrayModel):
        return ArrayModel(
            {key: Element(copy_variable(element.variable)) for key, element in value.elements.items()}
        )
    return value


def copy_variable(variable):
    return variable if variable.ref else Variable(copy_to_model(variable.value))


def assert_matches_model(actual, model, seen):
    if not isinstance(model, ArrayModel):
        assert actual == model
    elif model not in seen:
        seen.add(model)
        assert list(actual) == list(model.elements)
        for key in model.elements:
            assert_matches_model(actual[key], model.get_value(key), seen)


class ModelRunner:
    """Each step_* method applies one operation to a tracked array (`actual`) and to its model."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.tracked_arrays = {}
        self.iterators = []
        self.references = []  # Keeps each Ref alive, so its elements remain references.

    def run_steps(self, step_count):
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        steps = (
            self.rng.sample(steps, len(steps) * 2 // 3)
            + [self.step_read_element] * 4
            + [self.step_assign_literal] * 2
        )
        for _ in range(step_count):
            if not self.tracked_arrays:
                self.track_value(Array(LITERALS[-1]), copy_to_model(LITERALS[-1]))
            model = self.rng.choice(list(self.tracked_arrays)[-8:])
            self.rng.choice(steps)(
                self.tracked_arrays[model], model, self.rng.choice([*model.elements, *KEYS])
            )
        self.step_check_all_values(None, None, None)
        for actual in self.tracked_arrays.values():
            check_table_invariants(actual)

    def track_value(self, actual, model):
        if isinstance(model, ArrayModel):
            assert self.tracked_arrays.setdefault(model, actual) is actual
        else:
            assert actual == model

    def remove_element(self, model, key):
        """Remove `key` from `model`, and return its value.

        If the element is a reference, stop tracking its descendants: whether they stay attached
        to the reference depends on how they were obtained.
        """
        variable = model.elements[key].variable
        value = copy_to_model(variable.value) if variable.ref else variable.value
        del model.elements[key]
        if variable.ref and isinstance(variable.value, ArrayModel):
            ambiguous_models = variable.value.find_descendants()
            self.tracked_arrays = {
                model: actual
                for model, actual in self.tracked_arrays.items()
                if model not in ambiguous_models
            }
            self.iterators = [state for state in self.iterators if state[0] not in ambiguous_models]
        return value

    def step_check_all_values(self, actual, model, key):
        for model, actual in self.tracked_arrays.items():
            assert_matches_model(actual, model, set())
        for variable in self.references:
            assert_matches_model(variable.ref.value, variable.value, set())

    def step_read_element(self, actual, model, key):
        if key in model.elements:
            self.track_value(actual[key], model.get_value(key))

    def step_discard_handle(self, actual, model, key):
        del self.tracked_arrays[model]

    def step_copy_array(self, actual, model, key):
        self.track_value(actual.copy(), copy_to_model(model))

    def step_assign_literal(self, actual, model, key):
        actual[key] = literal = self.rng.choice(LITERALS)
        model.set_value(key, copy_to_model(literal))

    def step_append_value(self, actual, model, key):
        key = actual.append([[0]])
        assert key not in model.elements
        model.set_value(key, copy_to_model([[0]]))

    def step_store_tracked_array(self, actual, model, key):
        source = self.rng.choice(list(self.tracked_arrays))
        if len(source.find_descendants()) < 30:
            actual[key] = self.tracked_arrays[source]
            if key not in model.elements or model.get_value(key) is not source:
                model.set_value(key, copy_to_model(source))

    def step_delete_key(self, actual, model, key):
        if key in model.elements:
            del actual[key]
            self.remove_element(model, key)

    def step_pop_key(self, actual, model, key):
        if key in model.elements:
            self.track_value(actual.pop(key), self.remove_element(model, key))

    def step_pop_last(self, actual, model, key):
        if model.elements:
            self.track_value(actual.pop_last(), self.remove_element(model, list(model.elements)[-1]))

    def step_shift_value(self, actual, model, key):
        if model.elements:
            self.track_value(actual.shift(), self.remove_element(model, next(iter(model.elements))))
            model.renumber_keys()

    def step_unshift_values(self, actual, model, key):
        values = self.rng.sample(LITERALS, self.rng.randrange(3))
        actual.unshift(*values)
        model.renumber_keys(map(copy_to_model, values))

    def step_clear_array(self, actual, model, key):
        actual.clear()
        for key in list(model.elements):
            self.remove_element(model, key)

    def step_take_reference(self, actual, model, key):
        variable = model.elements.setdefault(key, Element(Variable(None))).variable
        if not variable.ref:
            variable.ref = actual.ref(key)
            self.references.append(variable)
        assert actual.ref(key) is variable.ref

    def step_take_temporary_reference(self, actual, model, key):
        actual.ref(key)
        model.elements.setdefault(key, Element(Variable(None)))

    def step_bind_reference(self, actual, model, key):
        if self.references:
            variable = self.rng.choice(self.references)
            actual[key] = variable.ref
            if key in model.elements:
                self.remove_element(ArrayModel(dict(model.elements)), key)
            model.elements[key] = Element(variable)

    def step_use_reference(self, actual, model, key):
        if self.references:
            variable = self.rng.choice(self.references)
            if self.rng.random() < 0.3:
                variable.ref.value = literal = self.rng.choice(LITERALS)
                variable.value = copy_to_model(literal)
            self.track_value(variable.ref.value, variable.value)

    def step_start_iterator(self, actual, model, key):
        remaining = [
            (element, model.get_value(key), copy_variable(element.variable))
            for key, element in model.elements.items()
        ]
        self.iterators.append((model, iter(actual.values()), remaining))

    def step_advance_iterator(self, actual, model, key):
        self.iterators = [state for state in self.iterators if state[2]]
        if self.iterators:
            model, iterator, remaining = self.rng.choice(self.iterators)
            (element, child, snapshot), value = remaining.pop(0), next(iterator)
            if not snapshot.ref and element in model.elements.values() and element.variable.value is child:
                self.track_value(value, child)
            elif snapshot.ref or not element.variable.ref:
                self.track_value(value, snapshot.value)
