"""Listing and editing rule sets and their rules, and attaching the sets to projects."""

from collections.abc import Callable, Iterable, Sequence

from app.rules import yaml_io
from tm.records.project import Project
from tm.records.rule import Rule, RuleSet
from tm.store import rules as queries
from tm.store.database import Connection, Store
from tm.store.projects import list_projects

type RuleSetKey = str | Project  # The name of a rule set or preset, or a project for its own set.

delete_rules = queries.delete_rules
delete_rule_set = queries.delete_rule_set


def list_rule_set_usage(store: Store) -> dict[str, tuple[int, list[str]]]:
    """Return each named set's rule count and the names of the projects that use it, by set name."""
    with store.begin_read() as connection:
        uses = {p.name: queries.list_project_rule_sets(connection, p.id) for p in list_projects(connection)}
        return {
            item.name: (len(queries.list_rules(connection, item)), [name for name in uses if item in uses[name]])
            for item in queries.list_rule_sets(connection)
        }


def load_rule_sets(store: Store, project_id: int | None = None) -> dict[RuleSet, list[Rule]]:
    """Return the rules of the project's sets in execution order, or of all named sets."""
    with store.begin_read() as connection:
        return {rule_set: queries.list_rules(connection, rule_set) for rule_set in _list_sets(connection, project_id)}


def ensure_rule_sets(store: Store, keys: Iterable[RuleSetKey]) -> dict[RuleSet, list[Rule]]:
    """Return the rules of the sets `keys`, first storing any preset or project's set that is not stored yet."""
    with store.begin_write() as connection:
        rule_sets = [_resolve_set(connection, key) for key in keys]
        return {rule_set: queries.list_rules(connection, rule_set) for rule_set in rule_sets}


def get_rule_set(store: Store, name: str) -> RuleSet:
    with store.begin_read() as connection:
        return queries.get_rule_set(connection, name)


def rename_rule_set(store: Store, rule_set: RuleSet, name: str) -> None:
    with store.begin_write() as connection:
        queries.rename_rule_set(connection, rule_set, name)


def attach_rule_set(store: Store, project_id: int, key: RuleSetKey) -> None:
    with store.begin_write() as connection:
        queries.attach_rule_set(connection, project_id, _resolve_set(connection, key))


def detach_rule_set(store: Store, project_id: int, rule_set: RuleSet) -> None:
    with store.begin_write() as connection:
        queries.detach_rule_set(connection, project_id, rule_set)


def list_rules(store: Store, rule_set: RuleSet) -> list[Rule]:
    with store.begin_read() as connection:
        return queries.list_rules(connection, rule_set)


def get_rule(store: Store, rule_id: int) -> Rule:
    with store.begin_read() as connection:
        return queries.get_rule(connection, rule_id)


def add_rule(store: Store, key: RuleSetKey, rule: Rule, project_id: int | None = None) -> Rule:
    """Append `rule` to the set `key`, creating it if needed. `project_id` is the project that it was derived from."""
    with store.begin_write() as connection:
        if isinstance(key, str) and not (key in yaml_io.list_preset_names() or queries.find_rule_set(connection, key)):
            queries.create_rule_set(connection, key)
        rule_set = _resolve_set(connection, key)
        return queries.add_rules(connection, rule_set, [rule], project_id or rule_set.project_id)[0]


def update_rule(store: Store, rule_id: int, update: Callable[[Rule], Rule]) -> tuple[Rule, Rule]:
    """Atomically replace a rule with the result of `update`. Return the old and the new rule."""
    with store.begin_write() as connection:
        old_rule = queries.get_rule(connection, rule_id)
        queries.update_rule(connection, new_rule := update(old_rule))
    return old_rule, new_rule


def clear_dismissals(store: Store, project_id: int) -> None:
    """Let the project's dismissed rule proposals be proposed again."""
    with store.begin_write() as connection:
        queries.clear_dismissals(connection, project_id)


def list_rule_sets(store: Store, project_id: int | None = None) -> list[RuleSet]:
    """Return the project's sets in execution order, or all named sets."""
    with store.begin_read() as connection:
        return _list_sets(connection, project_id)


def create_rule_set(store: Store, project_id: int, name: str) -> None:
    """Create a named rule set, and attach it to the project."""
    with store.begin_write() as connection:
        queries.attach_rule_set(connection, project_id, queries.create_rule_set(connection, name))


def order_rules(store: Store, rule_ids: Sequence[int]) -> None:
    with store.begin_write() as connection:
        queries.order_rules(connection, rule_ids)


def _list_sets(connection: Connection, project_id: int | None) -> list[RuleSet]:
    return queries.list_project_rule_sets(connection, project_id) if project_id else queries.list_rule_sets(connection)


def _resolve_set(connection: Connection, key: RuleSetKey) -> RuleSet:
    if isinstance(key, Project):
        return queries.ensure_project_rule_set(connection, key.id)
    if key in yaml_io.list_preset_names() and not queries.find_rule_set(connection, key):
        queries.add_rules(connection, queries.create_rule_set(connection, key), yaml_io.load_preset(key).rules)
    return queries.get_rule_set(connection, key)
