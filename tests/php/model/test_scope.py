"""Scope, the model of PHP's global and local variables."""

import copy

import pytest

from zhash.php import Resource, Scope


@pytest.fixture
def global_scope():
    scope = Scope()
    scope.update(count=1, rows=[1], nothing=None)
    return scope


def test_local_scope_is_isolated_from_global_and_outer_scopes(global_scope):
    outer = global_scope.local()
    outer["count"] = 2
    inner = outer.local()
    assert (dict(inner), global_scope["count"]) == ({}, 1)
    assert inner.globals is global_scope.globals is global_scope


def test_bind_global_binds_existing_and_creates_missing_variable(global_scope):
    local_scope = global_scope.local()
    local_scope.bind_global("rows", "new")
    local_scope["rows"].append(2)
    assert (global_scope["rows"], global_scope["new"]) == ([1, 2], None)


def test_unset_removes_only_local_binding(global_scope):
    local_scope = global_scope.local()
    local_scope.bind_global("count")
    local_scope.unset("count", "missing")
    local_scope["count"] = 5
    assert global_scope["count"] == 1


def test_assignment_copies_and_reference_assignment_shares(global_scope):
    global_scope["copy"], global_scope["alias"] = global_scope["rows"], global_scope.ref("rows")
    global_scope["alias"].append(2)
    assert (global_scope["copy"], global_scope["rows"]) == ([1], [1, 2])


def test_isset_is_false_for_null_and_for_missing(global_scope):
    assert global_scope.isset("count", "rows") and "nothing" in global_scope
    assert not global_scope.isset("nothing") and not global_scope.isset("count", "missing")


def test_scalar_variable_name_is_cast_to_string(global_scope):
    global_scope[global_scope["count"]] = "rows"
    assert global_scope[global_scope["1"]] == [1] and list(global_scope)[-1] == "1"


def test_missing_variable_raises_key_error(global_scope):
    with pytest.raises(KeyError):
        global_scope["missing"]


def test_setdefault_returns_live_array(global_scope):
    global_scope.setdefault("new", []).append(1)
    assert global_scope["new"] == [1]


@pytest.mark.parametrize("view", [Scope.items, Scope.values])
def test_variables_can_be_unset_during_iteration(global_scope, view):
    assert [global_scope.unset("rows") for _ in view(global_scope)] == [None] * 3


def test_deleting_scope_closes_its_resources_immediately(global_scope):
    closed, local_scope = [], global_scope.local()
    local_scope["file"] = Resource("value", "stream", closed.append)
    del local_scope
    assert closed == ["value"]


def test_copy_has_its_own_variables_and_keeps_attributes(global_scope):
    global_scope.title = "main"
    duplicate = copy.copy(global_scope)
    duplicate["rows"].append(2)
    assert (global_scope["rows"], duplicate.title) == ([1], "main")
