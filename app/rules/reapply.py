"""Applies rules to existing MT drafts. Text edited by the user is never changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from app.editing.session import EditSession
from app.recording.recorder import Recorder
from app.rules.engine import RuleEngine
from app.rules.raw_mt import find_raw_mt
from app.rules.translator import get_engine_name
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.rule import Rule, RuleStage
from tm.records.segment import Origin, Segment, Status
from tm.records.suggestion import Suggestion
from tm.store.changes import commit_changes
from tm.store.database import Store
from tm.store.rules import list_project_rules
from tm.store.segments import get_segments, iter_project_segments
from tm.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class DraftRepair:
    segment_id: int
    draft: TaggedText  # The target when the repair was computed.
    result: Suggestion

    def applies_to(self, segment: Segment) -> bool:
        return is_mt_draft(segment) and segment.target == self.draft


def is_mt_draft(segment: Segment) -> bool:
    """Return whether the target is MT that is not edited, confirmed, rejected or locked."""
    is_pending = segment.status in (Status.DRAFT, Status.UNTRANSLATED)
    is_untouched = bool(segment.target) and not (segment.edited or segment.is_protected)
    return segment.provenance.origin is Origin.MT and is_pending and is_untouched


class DraftRepairer:
    """Computes repairs of a project's unedited MT drafts. The GUI runs one in a worker."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id

    def compute_repairs(
        self, rules: Sequence[Rule] | None = None, previous_rule: Rule | None = None
    ) -> list[DraftRepair]:
        """Return the repairs that `rules`, or else all project rules, make to the drafts.

        `previous_rule` is a rule before it was edited, disabled or deleted. The drafts that it
        changed are regenerated from the raw MT.
        """
        with self._store.begin_read() as connection:
            drafts = list(filter(is_mt_draft, iter_project_segments(connection, self._project_id)))
            in_use = list_project_rules(connection, self._project_id)
        current_engine, previous_engine = (
            RuleEngine(in_use),
            RuleEngine(_restore_previous_rule(in_use, previous_rule)),
        )
        selected_engine = current_engine if rules is None else RuleEngine(rules)
        pre_mt_names = {rule.name for rule in in_use if rule.stage is RuleStage.BEFORE}
        raw_outputs, repairs = find_raw_mt(self._store, self._project_id, drafts), []
        for draft in drafts:
            output, engine = raw_outputs[draft.id], get_engine_name(draft.provenance.system)
            fired = output.fired or _infer_fired_rules(draft, output.raw, previous_engine, engine)
            rule_engine, text = selected_engine, draft.target
            if previous_rule and previous_rule.name in fired:
                rule_engine, text = current_engine, output.raw
                fired = tuple(name for name in fired if name in pre_mt_names)
            repair = rule_engine.rewrite_output(draft.source, text, draft.languages, engine, fired)
            if repair.text != draft.target:
                fired += repair.fired
                suggestion = Suggestion(repair.text, draft.provenance, rules=fired, raw_target=output.raw)
                repairs.append(DraftRepair(draft.id, draft.target, suggestion))
        if problems := selected_engine.problems + current_engine.problems:
            raise CaesuraError(problems[0])
        return repairs


def apply_repairs(session: EditSession, repairs: Iterable[DraftRepair]) -> int:
    """Apply `repairs` as one undo step, skipping changed drafts. Return the count."""
    existing = (r for r in repairs if r.segment_id in session.cache)
    valid = {r.segment_id: r.result for r in existing if r.applies_to(session.cache[r.segment_id])}
    if session.is_composing and session.current:
        valid.pop(session.current.id, None)
    changes = [(session.cache[i], replace(session.cache[i], target=valid[i].target)) for i in valid]
    details = {i: result.detail for i, result in valid.items()}
    return session.apply_changes("repair of MT", changes, ChangeCause.MT, details=details)


def repair_stored_drafts(store: Store, project_id: int, rules: Sequence[Rule] | None = None) -> int:
    """Repair the drafts of a project that need not be open. Return the count."""
    repairs = {r.segment_id: r for r in DraftRepairer(store, project_id).compute_repairs(rules)}
    with store.begin_write() as connection:
        recorder = Recorder.for_project(connection, project_id, "rules")
        changes = [
            recorder.record_change(
                segment,
                replace(segment, target=repair.result.target),
                ChangeCause.MT,
                remember=True,
                detail=repair.result.detail,
            )
            for segment in get_segments(connection, repairs)
            if (repair := repairs[segment.id]).applies_to(segment)
        ]
        commit_changes(connection, recorder.recording, changes)
    return len(changes)


def _restore_previous_rule(rules: list[Rule], previous_rule: Rule | None) -> list[Rule]:
    if previous_rule is None:
        return rules
    return list(({rule.id: rule for rule in rules} | {previous_rule.id: previous_rule}).values())


def _infer_fired_rules(draft: Segment, raw: TaggedText, rule_engine: RuleEngine, engine: str) -> tuple[str, ...]:
    """Return the first rules that together turn `raw` into `draft`. Used without a log."""
    if raw == draft.target:
        return ()
    fired = rule_engine.rewrite_output(draft.source, raw, draft.languages, engine).fired
    for count in range(len(fired), 0, -1):
        rewrite = rule_engine.rewrite_output(draft.source, raw, draft.languages, engine, fired[count:])
        if rewrite.text == draft.target:
            return rewrite.fired
    return ()
