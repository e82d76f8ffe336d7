"""A job that uses a second process writes the same files as one that does not."""

import pickle
import shutil
from random import Random

import pytest

from app.research.interchange import tidy_csv
from app.research.interchange.exporter import export_log
from app.research.interchange.options import LogExportOptions, LogFormat
from app.research.interchange.translog import exporter
from app.research.studies import results_writer
from app.research.studies.merging import merge_results
from app.tasks.side_worker import SideWorker
from tests.app.research.recorded_session import SimulatedTranslator, create_varied_project
from tests.app.research.studies.simulation import build_study, create_study_project, simulate_participation
from tm.errors import CaesuraError


def simulate_worker(monkeypatch, module, before_work=lambda: None):
    """Make `module` run pickled copies of its work, as a process does, when it waits for the result."""

    class PicklingWorker(SideWorker):
        def submit(self, work, inline_work=None):
            data = pickle.dumps(work)

            def run_work(progress):
                before_work()
                return pickle.loads(pickle.dumps(pickle.loads(data)(progress)))

            return run_work

    monkeypatch.setattr(module, "SideWorker", PicklingWorker)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("mask", [False, True])
@pytest.mark.parametrize(("log_format", "module"), [(LogFormat.CSV, tidy_csv), (LogFormat.TRANSLOG, exporter)])
def test_log_export_is_the_same_with_a_worker(store, tmp_path, monkeypatch, log_format, module, mask):
    project, options = create_varied_project(store), LogExportOptions(log_format, mask=mask)
    export_log(store, project.id, tmp_path / "inline", options)
    simulate_worker(monkeypatch, module)
    export_log(store, project.id, tmp_path / "parallel", options)
    assert read_files(tmp_path / "parallel") == read_files(tmp_path / "inline")


def test_csv_export_omits_events_that_are_logged_before_the_worker_reads(store, tmp_path, monkeypatch):
    project, options = create_varied_project(store), LogExportOptions(LogFormat.CSV)

    def type_text():
        with SimulatedTranslator(store, project) as translator:
            translator.enter_segment(4)
            translator.type_text("Neu")

    export_log(store, project.id, tmp_path / "inline", options)
    simulate_worker(monkeypatch, tidy_csv, type_text)
    export_log(store, project.id, tmp_path / "parallel", options)
    assert read_files(tmp_path / "parallel") == read_files(tmp_path / "inline")


def test_merge_is_the_same_with_a_worker_and_fails_if_a_file_changes(store, tmp_path, monkeypatch):
    create_study_project(store, tmp_path)
    study = build_study(store, tmp_path)
    other_version = shutil.copy(simulate_participation(study, "P01", rng=Random(1)), tmp_path / "other")
    shutil.rmtree(study.parent / "home")
    path = simulate_participation(study, "P01", rng=Random(2))
    copies = [shutil.copytree(study, tmp_path / name) for name in ("parallel", "changed")]
    monkeypatch.setattr(results_writer, "render_report", lambda *arguments, **options: "report")
    merge_results(store, study, [path])
    simulate_worker(monkeypatch, results_writer)
    merge_results(store, copies[0], [path])
    assert read_files(copies[0] / "results") == read_files(study / "results")
    simulate_worker(monkeypatch, results_writer, lambda: shutil.copy(other_version, path))
    with pytest.raises(CaesuraError, match="changed during the merge"):
        merge_results(store, copies[1], [path])
    assert not (copies[1] / "results").exists()
