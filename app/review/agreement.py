"""How well the graders of a rubric agree, over several projects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import override

from app.metrics.statistics import compute_icc
from app.review.assessment import load_rubrics
from tm.errors import CaesuraError
from tm.records.project import Project
from tm.store.database import Store


@dataclass(frozen=True, slots=True)
class GraderAgreement:
    single: float
    group: float
    graders: Sequence[str]  # Those who have graded every project.

    @override
    def __str__(self) -> str:
        group_summary = f"{self.group:.3f} for the mean of {', '.join(self.graders)}"
        return f"ICC: {self.single:.3f} for one grader, {group_summary}."


def load_grader_scores(store: Store, projects: Iterable[Project]) -> dict[str, dict[str, float]]:
    """Return the percentage score of each grader who has completed the rubric, by project name and grader."""
    with store.begin_read() as connection:
        rubrics = {project.name: load_rubrics(connection, project.id) for project in projects}
    return {
        name: {grader: score for grader, rows in by_grader.items() if (score := rows[-1].percent) is not None}
        for name, by_grader in rubrics.items()
    }


def compute_agreement(projects: Iterable[Mapping[str, float]]) -> GraderAgreement:
    """Compute the ICC from each project's overall scores by grader."""
    scores = list(projects)
    graders = sorted(set(scores[0]).intersection(*scores)) if scores else []
    if coefficients := compute_icc([[project[grader] for grader in graders] for project in scores]):
        return GraderAgreement(*coefficients, graders)
    raise CaesuraError(
        "Agreement needs two or more projects, two or more graders who have graded all of them, and scores that differ."
    )
