"""The window and the command line leave transactions to the feature packages."""

import ast
from pathlib import Path

import pytest

import app
from tm.store.database import Store

TRANSACTION_METHODS = {
    method.__name__ for method in (Store.begin_read, Store.begin_write, Store.hold_connection, Store.open_connection)
}


def find_transactions(package):
    return [
        f"{path}:{node.lineno}"
        for path in (Path(app.__file__).parent / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in TRANSACTION_METHODS
    ]


@pytest.mark.parametrize("package", ["cli", "ui"])
def test_adapter_opens_no_transaction(package):
    assert find_transactions(package) == []


def test_transactions_in_a_feature_package_are_detected():
    assert find_transactions("projects")
