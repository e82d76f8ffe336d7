from functools import partial

import pytest

from tests.app.research.studies.simulation import build_study, create_study_project


@pytest.fixture
def make_study(store, tmp_path):
    """A function that packs `STUDY` with `changes` applied and returns its directory."""
    create_study_project(store, tmp_path)
    return partial(build_study, store, tmp_path)
