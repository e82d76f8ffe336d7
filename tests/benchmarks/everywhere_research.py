"""A study and a judgement task at a given scale, with the files of simulated participants."""

import shutil
from random import Random
from unittest.mock import patch

from app.research.corpus import TextFiles
from app.research.judging import task
from app.research.judging.design import TaskDesign, create_judgement_task
from app.research.judging.variants import find_variant
from app.research.package_file import write_package_file
from app.research.studies.definition import Study, StudyCondition, StudyText, SuggestionMode, generate_participant_codes
from app.research.studies.merging import merge_results
from app.research.studies.package import read_study_package
from app.research.studies.package_builder import pack_study
from app.research.studies.participation import Participation
from app.research.studies.study_file import write_study
from tests.benchmarks.everywhere_data import scale_count, simulate_typing
from tests.projects import load_segments
from tm.store.database import Store
from tm.store.projects import get_project

ITEM_COUNT = 100  # Per participant at scale 1. Packages include the full memory.
FINISHED_CODES = generate_participant_codes(4)  # One more participant has not consented yet.
UNJUDGED_COUNT = 20


def _build_study(directory, scale):
    half = scale_count(ITEM_COUNT / 2, scale)
    lines = (directory / "ref.txt").read_text(encoding="utf-8").split("\n")
    for name, mt_lines in (("first", lines[:half]), ("second", lines[half : 2 * half])):
        (directory / f"mt-{name}.txt").write_text("\n".join(mt_lines), encoding="utf-8")
    return Study(
        title="Speed",
        project="Job",
        consent="Keys are recorded.",
        participants=generate_participant_codes(len(FINISHED_CODES) + 1),
        rating=("effort",),
        concordance_memory="client",
        texts=(
            StudyText("A", "job.xlf", 1, half, "mt-first.txt"),
            StudyText("B", "job.xlf", half + 1, 2 * half, "mt-second.txt"),
        ),
        conditions=(
            StudyCondition("mt", SuggestionMode.MT),
            StudyCondition("both", SuggestionMode.BOTH, concordance=True),
        ),
    )


def _simulate_participant(directory, code):
    """Write the result file of `code`.

    The first participant types in every item, and their store stays for the preview row. The others type in a fifth.
    """
    path = directory / "study" / "packages" / f"{code}.caesura-study"
    participation, rng = Participation(read_study_package(path), directory), Random(code)
    with patch("app.research.studies.participation.read_memory", return_value=[]):  # No result file contains it.
        participation.record_consent()
    step = 1 if code == FINISHED_CODES[0] else 5
    for index, part in enumerate(participation.package.parts):
        with participation.open_store() as store:
            with store.begin_read() as connection:
                project = get_project(connection, part.title)
            simulate_typing(store, project, load_segments(store, project)[::step], code, rng)
        participation.finish_part(index)
    write_package_file(directory / f"{code}.caesura-result", participation.build_result())
    if code != FINISHED_CODES[0]:
        participation.withdraw_consent()


def _simulate_judges(directory):
    files = {name: directory / f"{name}.txt" for name in "ab"}
    design = TaskDesign(find_variant("quality"), ["J1", "J2", "J3", "J4"], seed=1)
    judging_task = create_judgement_task(directory / "judging", TextFiles(files, directory / "source.txt"), design)
    rng = Random(3)
    for path in judging_task.packages:
        package = task.read_judging_package(path)
        indices = range(len(package.cards) - UNJUDGED_COUNT)
        judgements = {index: task.Judgement(rng.randrange(5)) for index in indices}
        renamed_path = path.rename(path.with_stem(package.judge))
        write_package_file(renamed_path.with_suffix(task.ANSWERS_SUFFIX), task.build_answers_file(package, judgements))
    (directory / "answers.txt").write_text("3\n" * UNJUDGED_COUNT, encoding="utf-8")


def build_research(directory, scale):
    for name in ("study", "studies", "merged", "unmerged", "judging"):
        shutil.rmtree(directory / name, ignore_errors=True)
    for path in (*directory.glob("*.caesura-result"), *directory.glob("study.toml"), *directory.glob("packing.db*")):
        path.unlink()
    shutil.copy(directory / "built.db", directory / "packing.db")
    with Store(directory / "packing.db") as store:
        write_study(directory / "study.toml", _build_study(directory, scale))
        pack_study(store, directory / "study.toml", directory / "study")
        for code in FINISHED_CODES:
            _simulate_participant(directory, code)
        _simulate_judges(directory)
        for name in ("merged", "unmerged"):
            shutil.copytree(directory / "study", directory / name, ignore=shutil.ignore_patterns("packages"))
        merge_results(store, directory / "merged", [directory / f"{code}.caesura-result" for code in FINISHED_CODES])
    (directory / "packing.db").unlink()
