"""Queries on rule sets and rules, and on the MT that segments started from."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.rule import MatchPosition, Rule, RuleSet, RuleStage
from tm.records.segment import Origin, Status
from tm.store.database import Connection, Store
from tm.store.erasure_records import record_erasure
from tm.store.schema.log import events, recordings
from tm.store.schema.mt import mt_outputs
from tm.store.schema.projects import documents, segments, versions
from tm.store.schema.rules import rule_attachments, rule_dismissals, rule_sets, rules
from tm.store.staging import is_visible
from tm.text.tagged import TaggedText

PROJECT_RULE_SET_NAME = "This project's own"

_RULE_SET_COLUMNS = rule_sets.c.id, rule_sets.c.name, rule_sets.c.project_id


def list_rule_sets(connection: Connection) -> list[RuleSet]:
    """Return the named rule sets, which any project can use."""
    query = select(*_RULE_SET_COLUMNS).where(rule_sets.c.project_id.is_(None)).order_by("name")
    return [RuleSet(*row) for row in connection.execute(query)]


def find_rule_set(connection: Connection, name: str) -> RuleSet | None:
    return next((rule_set for rule_set in list_rule_sets(connection) if rule_set.name == name), None)


def get_rule_set(connection: Connection, name: str) -> RuleSet:
    if rule_set := find_rule_set(connection, name):
        return rule_set
    raise CaesuraError(f"There is no rule set named “{name}”.")


def create_rule_set(connection: Connection, name: str) -> RuleSet:
    _check_name(connection, name)
    return RuleSet(connection.execute(insert(rule_sets), {"name": name}).lastrowid, name)


def rename_rule_set(connection: Connection, rule_set: RuleSet, name: str) -> None:
    _check_name(connection, name)
    connection.execute(update(rule_sets).where(rule_sets.c.id == rule_set.id).values(name=name))


def delete_rule_set(store: Store, rule_set: RuleSet) -> None:
    with store.begin_write() as connection:
        record_erasure(connection, rule_sets, [rule_set.id])
        connection.execute(delete(rule_sets).where(rule_sets.c.id == rule_set.id))
    store.truncate_wal()


def ensure_project_rule_set(connection: Connection, project_id: int) -> RuleSet:
    """Return the project's own rule set, creating it if needed. Requires a write transaction."""
    set_id = connection.scalar(select(rule_sets.c.id).where(rule_sets.c.project_id == project_id))
    set_id = set_id or connection.execute(insert(rule_sets), {"project_id": project_id}).lastrowid
    return RuleSet(set_id, PROJECT_RULE_SET_NAME, project_id)


def list_project_rule_sets(connection: Connection, project_id: int) -> list[RuleSet]:
    """Return the rule sets in execution order: the attached ones, then the project's own."""
    links = rule_attachments
    attached = select(*_RULE_SET_COLUMNS).join(links).where(links.c.project_id == project_id)
    id_query = select(rule_sets.c.id).where(rule_sets.c.project_id == project_id)
    return [RuleSet(*row) for row in connection.execute(attached.order_by(links.c.position))] + [
        RuleSet(set_id, PROJECT_RULE_SET_NAME, project_id) for set_id in connection.scalars(id_query)
    ]


def attach_rule_set(connection: Connection, project_id: int, rule_set: RuleSet) -> None:
    if rule_set.project_id is not None:
        raise CaesuraError("A project's own rule set cannot be attached to a project.")
    last = connection.scalar(select(func.max(rule_attachments.c.position))) or 0
    row = {"project_id": project_id, "rule_set_id": rule_set.id, "position": last + 1}
    connection.execute(insert(rule_attachments).prefix_with("OR IGNORE"), row)


def detach_rule_set(connection: Connection, project_id: int, rule_set: RuleSet) -> None:
    links = rule_attachments.c
    conditions = links.project_id == project_id, links.rule_set_id == rule_set.id
    connection.execute(delete(rule_attachments).where(*conditions))


def list_rules(connection: Connection, rule_set: RuleSet) -> list[Rule]:
    return _query_rules(connection, rules.c.rule_set_id == rule_set.id)


def list_project_rules(connection: Connection, project_id: int) -> list[Rule]:
    """Return the project's rules in execution order, including disabled ones."""
    return [*list_rules(connection, rule_set) for rule_set in list_project_rule_sets(connection, project_id)]


def get_rule(connection: Connection, rule_id: int) -> Rule:
    if 0 < rule_id < 2**63 and (matches := _query_rules(connection, rules.c.id == rule_id)):
        return matches[0]
    raise CaesuraError(f"There is no rule number {rule_id}.")


def add_rules(
    connection: Connection, rule_set: RuleSet, new_rules: Iterable[Rule], project_id: int | None = None
) -> list[Rule]:
    """Append `new_rules` to `rule_set`. `project_id` is the project they were derived from."""
    known_ranges = _find_confirmed_ranges(connection, project_id) if project_id else []
    last = connection.scalar(select(func.max(rules.c.position))) or 0
    added_rules = []
    for position, rule in enumerate(new_rules, last + 1):
        row = {"rule_set_id": rule_set.id, "position": position, "known": known_ranges}
        result = connection.execute(insert(rules), row | {"fields": _serialise_rule(rule)})
        added_rules.append(replace(rule, id=result.lastrowid))
    return added_rules


def update_rule(connection: Connection, rule: Rule) -> None:
    connection.execute(update(rules).where(rules.c.id == rule.id).values(fields=_serialise_rule(rule)))


def order_rules(connection: Connection, ids: Sequence[int]) -> None:
    for position, rule_id in enumerate(ids):
        connection.execute(update(rules).where(rules.c.id == rule_id).values(position=position))


def delete_rules(store: Store, ids: Collection[int]) -> None:
    with store.begin_write() as connection:
        record_erasure(connection, rules, ids)
        connection.execute(delete(rules).where(rules.c.id.in_(ids)))
    store.truncate_wal()


def get_known_segment_ids(connection: Connection, rule_ids: Collection[int]) -> set[int]:
    """Return the ids of the segments already confirmed when any of `rule_ids` was created."""
    range_lists = connection.scalars(select(rules.c.known).where(rules.c.id.in_(rule_ids)))
    ranges = {(first, last) for known in range_lists for first, last in known}
    return {*range(first, last + 1) for first, last in ranges}


def dismiss_proposal(connection: Connection, project_id: int, key: str) -> None:
    row = {"project_id": project_id, "key": key}
    connection.execute(insert(rule_dismissals).prefix_with("OR IGNORE"), row)


def get_dismissed_keys(connection: Connection, project_id: int) -> set[str]:
    query = select(rule_dismissals.c.key).where(rule_dismissals.c.project_id == project_id)
    return set(connection.scalars(query))


def clear_dismissals(connection: Connection, project_id: int) -> None:
    connection.execute(delete(rule_dismissals).where(rule_dismissals.c.project_id == project_id))


def iter_logged_mt_fills(connection: Connection, project_id: int) -> Iterator[tuple[int, TaggedText, dict[str, Any]]]:
    """Yield the segment id, text and detail of each logged MT fill of a target, oldest first."""
    id_query = select(recordings.c.id).where(recordings.c.project_id == project_id, is_visible(recordings))
    query = select(events.c.segment_id, events.c.inserted, events.c.detail).where(
        events.c.recording_id.in_(id_query),
        events.c.cause.in_([ChangeCause.MT.value, ChangeCause.FILE.value]),
        events.c.inserted.is_not(None),
        events.c.detail.is_not(None),
    )
    for segment_id, inserted, detail_json in connection.execute(query.order_by(events.c.id)):
        detail = json.loads(detail_json)
        if detail.get("origin") == Origin.MT:
            yield segment_id, inserted, detail


def get_first_mt_versions(connection: Connection, project_id: int) -> dict[tuple[int, str], TaggedText]:
    """Return the oldest unconfirmed version of MT origin, by segment id and engine."""
    query = select(versions.c.segment_id, versions.c.system, versions.c.target)
    query = query.join_from(versions, segments).join_from(segments, documents)
    query = query.where(
        documents.c.project_id == project_id,
        versions.c.origin == Origin.MT.value,
        versions.c.status.in_([status.value for status in Status if not status.is_confirmed]),
    )
    rows = connection.execute(query.order_by(versions.c.id.desc()))
    return {(row.segment_id, row.system): row.target for row in rows}


def evict_outputs(connection: Connection, project_id: int, sources: Collection[bytes]) -> None:
    """Delete the outputs for `sources` from the project's MT cache."""
    table = mt_outputs
    for source in sources:
        conditions = table.c.project_id == project_id, table.c.source == source
        connection.execute(delete(table).where(*conditions))


def _find_confirmed_ranges(connection: Connection, project_id: int) -> list[tuple[int, int]]:
    is_confirmed = segments.c.status.in_([status.value for status in Status if status.is_confirmed])
    query = select(segments.c.id).join(documents).where(documents.c.project_id == project_id, is_confirmed)
    ids = connection.scalars(query.order_by(segments.c.id))
    runs = ([id_ for _, id_ in run] for _, run in groupby(enumerate(ids), lambda p: p[1] - p[0]))
    return [(run[0], run[-1]) for run in runs]


def _serialise_rule(rule: Rule) -> dict[str, Any]:
    return {name: value for name, value in asdict(rule).items() if name != "id"}


def _query_rules(connection: Connection, condition: ColumnElement[bool]) -> list[Rule]:
    query = select(rules.c.id, rules.c.fields).where(condition).order_by(rules.c.position)
    return [_deserialise_rule(*row) for row in connection.execute(query)]


def _deserialise_rule(rule_id: int, fields: dict[str, Any]) -> Rule:
    typed: dict[str, Any] = {
        "id": rule_id,
        "stage": RuleStage(fields["stage"]),
        "place": MatchPosition(fields["place"]),
        "table": tuple(map(tuple, fields["table"])),
        "target_languages": tuple(fields["target_languages"]),
    }
    return Rule(**(fields | typed))


def _check_name(connection: Connection, name: str) -> None:
    if not name.strip():
        raise CaesuraError("A rule set needs a name.")
    if find_rule_set(connection, name):
        raise CaesuraError(f"There is already a rule set named “{name}”.")
