"""The cached inputs of one scale, and the working directory that each part of the benchmark gets."""

import hashlib
import os
import shutil
from functools import cache

from tests.startup_cache import compile_schema
from tm.store.database import Store
lazy from tests.benchmarks.everywhere_data import (
    add_job_projects,
    read_shuffled_pairs,
    update_derived_data,
    write_job_files,
)
lazy from tests.benchmarks.everywhere_documents import add_document_projects, write_document_files
lazy from tests.benchmarks.everywhere_logs import add_gaze_project, write_log_files
lazy from tests.benchmarks.everywhere_research import build_research

STORE_NAME = "built.db"
# Rows modify these, so they are copied. All other inputs are linked.
_MODIFIED_NAMES = {STORE_NAME, "models", "studies", "merged", "unmerged", "judging"}


def isolate_environment(directory):
    """Keep the run away from the user's store, models, keyring and the network."""
    os.environ.update(
        CAESURA_DB=str(directory / STORE_NAME),
        CAESURA_MODELS=str(directory / "models"),
        CAESURA_OUTPUT_STATE=str(directory / "output-state"),
        CAESURA_OPUS_MT="nowhere://",
        CAESURA_PARALLEL="1",  # As `app.main.main` sets it.
        CAESURA_DICTIONARIES_URL="nowhere://",
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
    )


def build_inputs(pairs_path, directory, scale):
    """Run each stage that has no marker file in `directory`. A change of the schema repeats those with a store."""
    get_pairs = cache(lambda: read_shuffled_pairs(pairs_path))
    schema_hash = hashlib.sha256("".join(sorted(compile_schema())).encode()).hexdigest()[:12]

    def write_files():
        for write in (write_job_files, write_document_files, write_log_files):
            write(get_pairs(), directory, scale)

    def build_store():
        shutil.rmtree(directory / "models", ignore_errors=True)
        for path in (*directory.glob(f"{STORE_NAME}*"), *directory.glob("returned.xlf")):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        with Store(directory / STORE_NAME) as store:
            add_document_projects(store, directory)
            add_gaze_project(store, get_pairs(), directory, scale)
            add_job_projects(store, directory, scale)

    def update_store():
        with Store(directory / STORE_NAME) as store:
            update_derived_data(store)
            assert store.truncate_wal(), "only the main file is copied, so the WAL must be empty"

    def run_stage(marker_name, build):
        if not (marker := directory / "stages" / marker_name).exists():
            print(f"Building {marker}", flush=True)
            build()
            marker.touch()

    (directory / "stages").mkdir(parents=True, exist_ok=True)
    isolate_environment(directory)
    run_stage("files", write_files)
    run_stage(f"store-{schema_hash}", build_store)
    update_store()
    run_stage(f"research-{schema_hash}", lambda: build_research(directory, scale))


def create_working_directory(input_directory, directory):
    shutil.rmtree(directory, ignore_errors=True)
    (directory / "out").mkdir(parents=True)
    for path in input_directory.iterdir():
        if path.name in _MODIFIED_NAMES:
            path.copy_into(directory)
        elif not path.name.startswith((STORE_NAME, "output-state")):
            (directory / path.name).symlink_to(path)
