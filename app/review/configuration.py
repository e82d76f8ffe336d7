"""Reading and changing a project's typology, specification, guidelines and rubric verdicts."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from tm.errors import CaesuraError
from tm.records.project import ProjectSettings, Task
from tm.records.review import ReviewSettings
from tm.store import review as queries
from tm.store.database import Store
from tm.store.settings import load_settings, save_settings
lazy from app.projects.lifecycle import get_author_name
lazy from app.review import assessment
lazy from app.review.config_files import find_review_config
lazy from app.review.guidelines import Guidelines
lazy from app.review.specification import RubricCriterion, Specification
lazy from app.review.typology import Typology

type Verdicts = dict[tuple[str, str], bool]  # By `RubricCriterion.key`.


def get_typology(store: Store, project_id: int) -> Typology:
    with store.begin_read() as connection:
        return assessment.load_typology(connection, project_id)


def set_typology(store: Store, project_id: int, typology: Typology) -> None:
    with store.begin_write() as connection:
        assessment.save_review_config(connection, project_id, typology)


def merge_configs[M: (Specification, Guidelines)](
    store: Store, project_id: int, kind: type[M], names: Iterable[str], clear: bool = False
) -> M:
    """Merge the presets or files `names` into the project's configuration, first removing it if `clear`."""
    with store.begin_write() as connection:
        if clear:
            assessment.remove_review_config(connection, project_id, kind)
        config = assessment.load_review_config(connection, project_id, kind) or kind()
        for name in names:
            config = config.merge_with(find_review_config(kind, name))
            assessment.save_review_config(connection, project_id, config)
    return config


def load_grading(store: Store, project_id: int, grader: str = "") -> tuple[Specification, str, Verdicts]:
    """Return the specification, the grader (by default the user) and that grader's verdicts."""
    with store.begin_read() as connection:
        grader = grader or get_author_name(connection)
        specification = assessment.load_review_config(connection, project_id, Specification) or Specification()
        return specification, grader, queries.load_grades(connection, project_id).get(grader, {})


def grade_project(store: Store, project_id: int, failed: Collection[int], grader: str = "") -> None:
    """Record that all approved directives were met, except those with the 1-based numbers `failed`."""
    with store.begin_write() as connection:
        specification = assessment.load_review_config(connection, project_id, Specification) or Specification()
        directives = number_directives(specification)
        if unknown := set(failed) - set(directives):
            raise CaesuraError(f"There is no directive {min(unknown)}; there are {len(directives)}.")
        verdicts = {directive.key: number not in failed for number, directive in directives.items()}
        queries.set_grades(connection, project_id, grader or get_author_name(connection), verdicts)


def number_directives(specification: Specification) -> dict[int, RubricCriterion]:
    if not specification.criteria:
        raise CaesuraError("The project's specification has no approved directives.")
    return dict(enumerate(specification.criteria, 1))


def has_review_config(store: Store, project_id: int, kind: str) -> bool:
    with store.begin_read() as connection:
        return bool(queries.load_review_config(connection, project_id, kind))


def get_guidelines(store: Store, project_id: int) -> Guidelines:
    with store.begin_read() as connection:
        return assessment.load_review_config(connection, project_id, Guidelines) or Guidelines()


def set_guidelines(store: Store, project_id: int, guidelines: Guidelines) -> None:
    with store.begin_write() as connection:
        if guidelines == Guidelines():
            assessment.remove_review_config(connection, project_id, Guidelines)
        else:
            assessment.save_review_config(connection, project_id, guidelines)


def save_grading(store: Store, project_id: int, specification: Specification, grader: str, verdicts: Verdicts) -> None:
    with store.begin_write() as connection:
        assessment.save_review_config(connection, project_id, specification)
        queries.set_grades(connection, project_id, grader, verdicts)


def configure_review(store: Store, project_id: int, typology: Typology, settings: ReviewSettings, task: Task) -> None:
    with store.begin_write() as connection:
        assessment.save_review_config(connection, project_id, typology)
        save_settings(connection, settings, project_id)
        project_settings = load_settings(connection, ProjectSettings, project_id)
        save_settings(connection, replace(project_settings, task=task), project_id)
