"""Learning rule proposals from one project's corrections, and accepting them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import override

from app.rules.engine import RuleEngine
from app.rules.learning import DEFAULT_THRESHOLDS, Correction, RuleProposal, learn_rules
from app.rules.raw_mt import find_raw_mt
from app.rules.reapply import is_mt_draft
from app.rules.translator import get_engine_name
from app.terminology.term_bases import add_term
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.rule import Rule
from tm.records.segment import Origin, Segment
from tm.records.term import TermStatus
from tm.store import rules as queries
from tm.store.database import Store
from tm.store.segments import iter_project_segments
from tm.text.languages import LanguagePair
from tm.text.plurals import format_count


@dataclass(frozen=True, slots=True)
class LearningResult:
    proposals: tuple[RuleProposal, ...]
    affected_draft_counts: dict[str, int]  # By proposal key: unedited MT drafts it would change.
    segment_count: int  # Those that started from MT and were confirmed here.
    missing_mt_count: int  # Of those, the number without recorded raw MT.
    dismissed_count: int

    @override
    def __str__(self) -> str:
        if not self.segment_count:
            return "There is nothing to learn from until you confirm segments that began as MT."
        parts = [
            "Compared "
            f"{format_count(self.segment_count - self.missing_mt_count, 'confirmed segment')} "
            "with the MT, "
            f"and found {format_count(len(self.proposals), 'recurring correction')}."
        ]
        if self.dismissed_count:
            parts.append(f"Set aside earlier: {self.dismissed_count:,} more.")
        if self.missing_mt_count:
            parts.append(f"The MT of {format_count(self.missing_mt_count, 'other segment')} was not recorded.")
        return " ".join(parts)


def learn_from_project(
    store: Store,
    project_id: int,
    min_support: int = DEFAULT_THRESHOLDS.min_support,
    progress: Progress = ignore_progress,
) -> LearningResult:
    """Propose rules for the corrections that the current rules do not make. Read-only."""
    with store.begin_read() as connection:
        segments = list(iter_project_segments(connection, project_id))
        rules = queries.list_project_rules(connection, project_id)
        dismissed = queries.get_dismissed_keys(connection, project_id)
    numbered = [(number, s) for number, s in enumerate(segments, 1) if _is_post_edited(s)]
    raw_outputs = find_raw_mt(store, project_id, (s for _, s in numbered))
    rule_engine = RuleEngine(rules)
    groups: dict[tuple[LanguagePair, str], list[Correction]] = defaultdict(list)
    for number, segment in numbered:
        if output := raw_outputs.get(segment.id):
            engine = get_engine_name(segment.provenance.system)
            mt = rule_engine.rewrite_output(segment.source, output.raw, segment.languages, engine).text
            groups[segment.languages, engine].append(Correction(segment.source, mt, segment.target, number))
    proposals = []
    for index, ((languages, engine), corrections) in enumerate(groups.items()):
        template = Rule(
            "", "", "", source_language=languages.source, target_languages=(languages.target,), engine=engine
        )
        group_progress = scale_progress(progress, index, len(groups))
        proposals += learn_rules(
            corrections, template, replace(DEFAULT_THRESHOLDS, min_support=min_support), group_progress
        )
    # A disabled rule counts as rejected.
    disabled_rules = {replace(rule, enabled=True, id=0, note="") for rule in rules if not rule.enabled}
    visible = [p for p in proposals if p.key not in dismissed and p.rule not in disabled_rules]
    visible.sort(key=lambda p: -p.saved_edits)
    draft_counts = _count_affected_drafts(visible, list(filter(is_mt_draft, segments)))
    missing_mt_count = len(numbered) - len(raw_outputs)
    return LearningResult(tuple(visible), draft_counts, len(numbered), missing_mt_count, len(proposals) - len(visible))


def accept_rule(store: Store, project_id: int, rule: Rule) -> Rule:
    """Add `rule` to the project's own rule set."""
    with store.begin_write() as connection:
        rule_set = queries.ensure_project_rule_set(connection, project_id)
        return queries.add_rules(connection, rule_set, [rule], project_id)[0]


def accept_term(store: Store, project_id: int, proposal: RuleProposal, source: str, target: str) -> None:
    """Add a preferred term instead of the rule, and dismiss `proposal`."""
    languages = LanguagePair(proposal.rule.source_language, proposal.rule.target_languages[0])
    add_term(store, project_id, languages, source, target, status=TermStatus.PREFERRED)
    dismiss_proposal(store, project_id, proposal)


def dismiss_proposal(store: Store, project_id: int, proposal: RuleProposal) -> None:
    with store.begin_write() as connection:
        queries.dismiss_proposal(connection, project_id, proposal.key)


def build_annotated_rule(proposal: RuleProposal) -> Rule:
    """Return the proposal's rule with its evidence as the note."""
    note = f"Learnt from corrections: seen {proposal.support_count:,}, contradicted {proposal.contradiction_count:,}."
    return replace(proposal.rule, note=note)


def _is_post_edited(segment: Segment) -> bool:
    """Return whether MT was confirmed here. Imported MT may have been edited elsewhere."""
    return segment.provenance.origin is Origin.MT and segment.status.is_confirmed and segment.touched


def _count_affected_drafts(proposals: list[RuleProposal], drafts: list[Segment]) -> dict[str, int]:
    texts = [(draft, draft.target.plain) for draft in drafts]
    counts = {}
    for proposal in proposals:
        rule_engine, word = RuleEngine([proposal.rule]), max(proposal.rule.pattern.split(), key=len)
        counts[proposal.key] = sum(
            bool(
                rule_engine.rewrite_output(d.source, d.target, d.languages, get_engine_name(d.provenance.system)).fired
            )
            for d, text in texts
            if word in text
        )
    return counts
