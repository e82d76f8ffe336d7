"""The tables of source tokens (ST), target tokens (TT) and alignment groups (AG)."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate

from app.research.measures.tables import Cell
from app.research.tprdb.context import Columns, ColumnViews, RowScope, SessionContext, TableData, join_ids
from app.research.tprdb.entropy import FEATURE_NAMES, Choice, compute_entropy, normalise_entropy
from app.research.tprdb.units import Unit, find_micro_units
from app.research.words.groups import AlignmentGroup, find_groups
from app.research.words.model import TokenSide
from tm.exchange.dictionary_columns import encode_columns

_ENTROPY_NAMES = ("HTra", "HSgrp", "HCross", "HSTC")  # In the order of `FEATURE_NAMES`.
_NO_UNIT = Unit(0, 0)


def build_source_table(context: SessionContext) -> TableData:
    words = context.words
    source, ids = words.source, range(1, len(words.source.links))
    units = find_micro_units(words.actions, words.target.links.__getitem__)
    scopes = [RowScope(t.segment, (t.id,), source.links[t.id], units.get(t.id, ())) for t in source.tokens]
    columns: ColumnViews = {
        "STid": ids,
        "TTid": _list_first_ids(source.links[1:]),
        "SToken": _format_each_token(context, source),
        "Cur": _list_cursors(source, [len(segment.line.segment.source) for segment in words.segments]),
        **_build_group_columns(context, scopes, [source.get_group(i) for i in ids], source.links[1:]),
        "Cross": [*context.source_cross[1:]],
        **_encode_keystroke_columns(context, scopes),
        **_build_production_columns(context),
        **_encode_entropy_columns(context, ids),
    }
    return TableData(scopes, columns)


def build_target_table(context: SessionContext) -> TableData:
    words = context.words
    target, ids = words.target, range(1, len(words.target.links))
    units = find_micro_units(words.actions, lambda token_id: (token_id,))
    scopes = [RowScope(t.segment, target.links[t.id], (t.id,), units.get(t.id, ())) for t in target.tokens]
    first_source_ids = _list_first_ids(target.links[1:])
    columns: ColumnViews = {
        "STid": first_source_ids,
        "TTid": ids,
        "TToken": _format_each_token(context, target),
        "Cur": _list_cursors(target, [len(segment.line.final) for segment in words.segments]),
        **_build_group_columns(context, scopes, target.links[1:], [target.get_group(i) for i in ids]),
        "Cross": [*context.target_cross[1:]],
        **_encode_keystroke_columns(context, scopes),
        **_encode_entropy_columns(context, first_source_ids),
    }
    return TableData(scopes, columns)


def build_group_table(context: SessionContext) -> TableData:
    words = context.words
    groups = find_groups((i, target_id) for i, linked_ids in enumerate(words.source.links) for target_id in linked_ids)
    groups = _add_unlinked_tokens(groups, len(words.target.tokens))
    owners = {token_id: (index,) for index, group in enumerate(groups) for token_id in group.targets}
    units = find_micro_units(words.actions, lambda token_id: owners.get(token_id, ()))
    scopes = [RowScope(words.target[g.targets[0]].segment, *g, units.get(index, ())) for index, g in enumerate(groups)]
    first_source_ids = _list_first_ids(group.sources for group in groups)
    last_source_ids = [0, *(group.sources[-1] if group.sources else 0 for group in groups)]
    columns: ColumnViews = {
        "STid": first_source_ids,
        "TTid": [group.targets[0] for group in groups],
        **_build_group_columns(context, scopes, [g.sources for g in groups], [g.targets for g in groups]),
        "TokS": [len(group.sources) for group in groups],
        "TokT": [len(group.targets) for group in groups],
        "LenS": [_count_characters(words.source, group.sources) for group in groups],
        "LenT": [_count_characters(words.target, group.targets) for group in groups],
        "Cross": [g.sources[-1] - last if g.sources else 0 for g, last in zip(groups, last_source_ids, strict=False)],
        "CrossS": [context.source_cross[i] for i in first_source_ids],
        "CrossT": [context.target_cross[group.targets[0]] for group in groups],
        **_encode_keystroke_columns(context, scopes),
    }
    return TableData(scopes, columns)


def _add_unlinked_tokens(groups: Sequence[AlignmentGroup], token_count: int) -> list[AlignmentGroup]:
    """Order `groups` by target. Each unlinked target token is a group, after that of the linked token before it."""
    groups = sorted(groups, key=lambda group: group.targets)
    indexes = {token_id: index for index, group in enumerate(groups) for token_id in group.targets}
    rows, index = [[group] for group in groups] or [[]], 0
    for token_id in range(1, token_count + 1):
        index = indexes.get(token_id, index)
        if token_id not in indexes:
            rows[index].append(AlignmentGroup((), (token_id,)))
    return [*row for row in rows]


def _list_first_ids(groups: Iterable[Sequence[int]]) -> list[int]:
    """Return the first id of each of the sorted `groups`, or 0 for an empty one."""
    return [ids[0] if ids else 0 for ids in groups]


def _format_each_token(context: SessionContext, side: TokenSide) -> list[Cell]:
    return [context.format_text(token.text) or None for token in side.tokens]


def _list_cursors(side: TokenSide, segment_lengths: Sequence[int]) -> list[Cell]:
    starts = list(accumulate((length + 1 for length in segment_lengths), initial=0))
    return [starts[token.segment - 1] + token.start for token in side.tokens]


def _count_characters(side: TokenSide, ids: Sequence[int]) -> int:
    return len(side.join_tokens(ids))


def _build_group_columns(
    context: SessionContext,
    scopes: Sequence[RowScope],
    source_groups: Sequence[tuple[int, ...]],
    target_groups: Sequence[tuple[int, ...]],
) -> ColumnViews:
    words = context.words

    def build_segment_columns(numbers: list[int]) -> ColumnViews:
        origins = [words.segments[number - 1].links.origin.value for number in numbers]
        return {"STseg": numbers, "TTseg": numbers, "Links": origins}

    def build_side_columns(prefix: str, side: TokenSide, groups: list[tuple[int, ...]]) -> ColumnViews:
        return {
            f"{prefix}Gid": list(map(join_ids, groups)),
            f"{prefix}Group": [context.format_tokens(side, ids) for ids in groups],
            f"{prefix}Gnbr": list(map(len, groups)),
        }

    return {
        **encode_columns([scope.segment for scope in scopes], build_segment_columns),
        **encode_columns(source_groups, partial(build_side_columns, "S", words.source)),
        **encode_columns(target_groups, partial(build_side_columns, "T", words.target)),
    }


def _encode_keystroke_columns(context: SessionContext, scopes: Sequence[RowScope]) -> ColumnViews:
    """All rows without keystrokes have the same cells."""
    return encode_columns(
        [index if scope.units else None for index, scope in enumerate(scopes)],
        lambda indexes: _build_keystroke_columns(context, [RowScope() if i is None else scopes[i] for i in indexes]),
    )


def _build_keystroke_columns(context: SessionContext, scopes: Sequence[RowScope]) -> Columns:
    """Return the totals of each row's micro units, and the figures of the first, the second and those in revision."""
    all_units = [scope.units for scope in scopes]
    revisions = [[unit for unit in units if unit.start > context.words.drafting_end] for units in all_units]
    lengths = [1 + _count_characters(context.words.target, scope.target_ids) for scope in scopes]
    keystroke_counts = [sum([len(unit.keystrokes) for unit in units]) for units in all_units]
    columns: Columns = {
        "Munit": list(map(len, all_units)),
        "Runit": list(map(len, revisions)),
        "InEff": [round(count / length, 2) for count, length in zip(keystroke_counts, lengths, strict=True)],
    }
    selections: dict[str, Sequence[Sequence[Unit]]] = {
        "": all_units,
        "1": [units[:1] for units in all_units],
        "2": [units[1:2] for units in all_units],
        "R": revisions,
    }
    for suffix, rows in selections.items():
        columns |= {
            f"Time{suffix}": [units[0].start if units else 0 for units in rows],
            f"End{suffix}": [units[-1].end if units else 0 for units in rows],
            f"Dur{suffix}": [sum([unit.duration for unit in units]) for units in rows],
            f"Pause{suffix}": [sum([unit.pause for unit in units]) for units in rows],
            f"Ins{suffix}": [sum([unit.inserted_count for unit in units]) for units in rows],
            f"Del{suffix}": [sum([unit.deleted_count for unit in units]) for units in rows],
            f"Edit{suffix}": list(map(context.format_edit, rows)),
        }
    return columns


def _build_production_columns(context: SessionContext) -> ColumnViews:
    """Return the number of production units that work on each source token, and the figures of the first."""
    scopes: dict[int | None, list[RowScope]] = {}  # By token id.
    for scope in map(context.build_scope, context.production_units):
        for token_id in scope.source_ids:
            scopes.setdefault(token_id, []).append(scope)

    def build_columns(token_ids: list[int | None]) -> Columns:
        firsts = [RowScope(units=(_NO_UNIT,)) if i is None else scopes[i][0] for i in token_ids]
        return {
            "PUnbr": [len(scopes.get(i, ())) for i in token_ids],
            "PUdur": [scope.units[0].duration for scope in firsts],
            "PUpause": [scope.units[0].pause for scope in firsts],
            "PUslen": [len(scope.source_ids) for scope in firsts],
            "PUtlen": [len(scope.target_ids) for scope in firsts],
        }

    return encode_columns(
        [i if i in scopes else None for i in range(1, len(context.words.source.links))], build_columns
    )


def _encode_entropy_columns(context: SessionContext, source_ids: Iterable[int]) -> ColumnViews:
    rows = [choices.features if choices else None for choices in map(context.choices.get, source_ids)]
    return encode_columns(rows, _build_entropy_columns)


def _build_entropy_columns(rows: Sequence[tuple[Choice, ...] | None]) -> Columns:
    columns: Columns = {
        "Count": [sum(row[0].frequencies) if row else None for row in rows],
        "CountT": [row[0].frequency if row else None for row in rows],
    }
    for index, (feature, entropy_name) in enumerate(zip(FEATURE_NAMES, _ENTROPY_NAMES, strict=True)):
        choices = [row[index] if row else None for row in rows]
        columns |= {
            f"Alt{feature}": [choice and len(choice.frequencies) for choice in choices],
            f"Prob{feature}": [choice and round(choice.probability, 4) for choice in choices],
            f"Inf{feature}": [choice and round(choice.information, 4) for choice in choices],
            entropy_name: [choice and round(compute_entropy(choice.frequencies), 4) for choice in choices],
            f"{entropy_name}N": [choice and round(normalise_entropy(choice.frequencies), 4) for choice in choices],
        }
    return columns
