"""The results of a judgement task."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from app.metrics.statistics import compute_clustered_interval, compute_fleiss_kappa, compute_icc
from app.reports.table import COUNT, SHARE, Column, Table, TableReport
from app.research.judging.pairs import build_pair_tables
from app.research.judging.variants import JudgingQuestion
from app.research.judging.votes import Vote, VoteSet, collect_votes, group_by_item, list_vote_values
from tm.progress import Progress, ignore_progress

_QUESTION, _SYSTEM = Column("question", "Question"), Column("system", "System")
_JUDGE = Column("judge", "Judge")
_VOTES, _MEAN = Column("votes", "Votes", COUNT), Column("mean", "Mean", ".2f")
_RAW_COLUMNS = (
    "judge", "position", "line", "stratum", "question", "system", "second_system", "answer",
    "value", "swapped", "repeat", "comment", "source", "text", "second_text",
)  # fmt: skip


def load_task_results(
    task: Path, answer_paths: Sequence[Path] = (), progress: Progress = ignore_progress
) -> TableReport:
    return build_results(collect_votes(task, answer_paths))


def build_results(votes: VoteSet) -> TableReport:
    key = votes.key
    if key.variant.pairwise:
        tables = list(build_pair_tables(votes))
    else:
        tables = [_build_rating_table(votes), _build_stratum_table(votes), _build_majority_table(votes)]
    tables += [
        _build_share_table(votes, "shares", "Answers"),
        _build_agreement_table(votes),
        _build_judge_table(votes),
        _build_share_table(votes, "shares_by_stratum", "Answers by stratum", "stratum"),
        _build_share_table(votes, "shares_by_judge", "", "judge"),
        _build_comment_table(votes),
        Table("votes", "", [Column(name) for name in _RAW_COLUMNS], [_build_raw_row(vote) for vote in votes.all]),
    ]
    notes = [f"Items: {len(key.items):,}. Seed: {key.seed}."]
    if missing_judges := [code for code in key.orders if code not in {v.judge for v in votes.all}]:
        notes.append(f"Nothing has come back from {', '.join(missing_judges)}.")
    return TableReport(key.title, notes, tables)


def _group_by_systems(votes: VoteSet) -> Iterator[tuple[JudgingQuestion, str, list[Vote]]]:
    """Yield each question's counted votes per system or pair, in the order of the task key."""
    order = votes.key.systems.index
    for question in votes.key.variant.questions:
        groups = defaultdict(list)
        for vote in votes.list_first_votes(question):
            groups[vote.item.systems].append(vote)
        for systems in sorted(groups, key=lambda names: list(map(order, names))):
            yield question, " / ".join(systems), groups[systems]


def _build_answer_labels(question: JudgingQuestion, systems: Sequence[str]) -> dict[int | None, str]:
    """Map answer values to labels. Pairs use system names, since A and B were randomised."""
    labels = {answer.value: answer.label for answer in question.answers}
    if len(systems) == 2:
        is_graded = len(question.values) > 3
        for value in filter(None, question.values):
            labels[value] = f"{systems[value > 0]} better" + (f" by {abs(value)}" if is_graded else "")
    return labels


def _build_share_table(votes: VoteSet, key: str, title: str, group_by: str = "") -> Table:
    rows = []
    for question, name, group in _group_by_systems(votes):
        parts: dict[str, list[Vote]] = defaultdict(list)
        for vote in group:
            parts[{"": "", "judge": vote.judge, "stratum": vote.item.stratum}[group_by]].append(vote)
        if group_by == "stratum" and len(parts) < 2:
            continue
        for part, part_votes in sorted(parts.items()):
            tallies = [Counter(v.value for v in item) for item in group_by_item(part_votes).values()]
            for value, label in _build_answer_labels(question, group[0].item.systems).items():
                clusters = [(tally[value], tally.total()) for tally in tallies]
                count = sum(hit_count for hit_count, _ in clusters)
                numbers = count, count / len(part_votes), *compute_clustered_interval(clusters)
                rows.append((question.name, name, *([part] if group_by else ()), label, value, *numbers))
    columns = (
        _QUESTION,
        _SYSTEM,
        *([Column(group_by, group_by.title())] if group_by else ()),
        Column("answer", "Answer"),
        Column("value"),
        _VOTES,
        Column("share", "Share", SHARE),
        Column("low", "95% from", SHARE),
        Column("high", "to", SHARE),
    )
    return Table(key, title, columns, rows)


def _build_rating_table(votes: VoteSet) -> Table:
    rows: list[Sequence[Any]] = []
    totals: dict[str, float] = defaultdict(float)
    for question, system, group in _group_by_systems(votes):
        if values := list_vote_values(group):
            points = sum(values) / len({vote.judge for vote in group})
            usable = sum(value > question.values[0] for value in values) / len(values)
            rows.append((question.name, system, len(values), fmean(values), points, usable))
            totals[system] += points
    if len(votes.key.variant.questions) > 1:
        rows += [("all", system, None, None, points, None) for system, points in totals.items()]
    columns = (
        _QUESTION,
        _SYSTEM,
        _VOTES,
        _MEAN,
        Column("points", "Points per judge", ",.1f"),
        Column("usable", "Above the lowest answer", SHARE),
    )
    return Table("ratings", "Ratings", columns, rows)


def _build_stratum_table(votes: VoteSet) -> Table:
    rows = []
    for question, system, group in _group_by_systems(votes):
        strata = defaultdict(list)
        for vote in group:
            if vote.value is not None:
                strata[vote.item.stratum].append(vote.value)
        for stratum, values in sorted(strata.items()) if len(strata) > 1 else ():
            rows.append((question.name, system, stratum, len(values), fmean(values)))
    columns = (_QUESTION, _SYSTEM, Column("stratum", "Stratum"), _VOTES, _MEAN)
    return Table("ratings_by_stratum", "Ratings by stratum", columns, rows)


def _build_majority_table(votes: VoteSet) -> Table:
    rows = []
    baselines: dict[JudgingQuestion, float] = {}
    for question, system, group in _group_by_systems(votes):
        if len(question.values) != 2:
            continue
        item_values = filter(None, map(list_vote_values, group_by_item(group).values()))
        leads = [2 * values.count(question.values[1]) - len(values) for values in item_values]
        if not leads:
            continue
        shares = [fmean((e > 0) - (e < 0) == side for e in leads) for side in (1, 0, -1)]
        is_baseline = question not in baselines
        baseline = baselines.setdefault(question, shares[0])
        gain = None if is_baseline or baseline == 1 else (shares[0] - baseline) / (1 - baseline)
        rows.append((question.name, system, len(leads), *shares, gain))
    keys = ("correct", "inconclusive", "incorrect", "gain")
    share_columns = (Column(key, key.title(), SHARE) for key in keys)
    columns = (_QUESTION, _SYSTEM, Column("items", "Items", COUNT), *share_columns)
    note = "An even split is inconclusive."
    if len(votes.key.systems) > 1:
        note += " Gain is the net share of the first system’s other items that became correct."
    return Table("verdicts", "Items by majority", columns, rows, note)


def _build_agreement_table(votes: VoteSet) -> Table:
    rows = []
    for question in votes.key.variant.questions:
        counted_votes = votes.list_first_votes(question)
        items, judge_count = (group_by_item(counted_votes).values(), len({vote.judge for vote in counted_votes}))
        if agreement := compute_fleiss_kappa([vote.value for vote in group] for group in items):
            # Every item's votes are in the same order of judges.
            ratings = [values for group in items if len(values := list_vote_values(group)) == judge_count]
            reliability = compute_icc(ratings) or (None, None)
            rows.append((question.name, judge_count, *agreement, agreement.kappa, len(ratings), *reliability))
    columns = (
        _QUESTION,
        Column("judges", "Judges", COUNT),
        Column("items", "Items", COUNT),
        Column("observed", "Observed", SHARE),
        Column("expected", "By chance", SHARE),
        Column("kappa", "Fleiss’ κ", ".3f"),
        Column("icc_items", "Rated by all", COUNT),
        Column("icc_single", "ICC, one judge", ".3f"),
        Column("icc_group", "ICC, their mean", ".3f"),
    )
    return Table("agreement", "Agreement between judges", columns, rows)


def _build_judge_table(votes: VoteSet) -> Table:
    rows = []
    for judge, order in votes.key.orders.items():
        answers = [vote for vote in votes.all if vote.judge == judge and vote.answered]
        first = {(v.item, v.question.name): v.value for v in answers if not v.repeat}
        repeats = {(v.item, v.question.name): v.value for v in answers if v.repeat}
        matches = [first[key] == value for key, value in repeats.items() if key in first]
        question_count = len(order) * len(votes.key.variant.questions)
        rows.append((judge, len(answers), question_count, len(matches), fmean(matches) if matches else None))
    columns = (
        _JUDGE,
        Column("answered", "Answered", COUNT),
        Column("asked", "Of", COUNT),
        Column("repeats", "Repeats", COUNT),
        Column("consistency", "Same answer again", SHARE),
    )
    return Table("judges", "Judges", columns, rows)


def _build_comment_table(votes: VoteSet) -> Table:
    rows = [
        (v.item.line, " / ".join(v.item.systems[:: -1 if v.swapped else 1]), v.judge, v.comment)
        for v in votes.all
        if v.comment
    ]
    system_column = Column("system", "System (A / B)" if votes.key.variant.pairwise else "System")
    columns = (Column("line", "Line", COUNT), system_column, _JUDGE, Column("comment", "Comment"))
    return Table("comments", "Comments", columns, sorted(rows))


def _build_raw_row(vote: Vote) -> Sequence[Any]:
    item = vote.item
    answer = _build_answer_labels(vote.question, item.systems)[vote.value] if vote.answered else None
    return (
        *(vote.judge, vote.position, item.line, item.stratum, vote.question.name),
        *(*item.systems, None)[:2],
        *(answer, vote.value, vote.swapped, vote.repeat, vote.comment, item.source),
        *(*item.texts, None)[:2],
    )
