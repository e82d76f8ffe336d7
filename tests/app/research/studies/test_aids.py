import pytest

from app.documents.importer import ImportOptions, import_files
from app.projects.settings import load_settings, save_settings
from app.research.studies.definition import StudyCondition, StudyText, SuggestionMode
from app.research.studies.merging import merge_results
from tests.app.research.studies.simulation import (
    SimulatedParticipant,
    build_study,
    create_study_project,
    get_package_path,
    join_study,
    write_result_file,
)
from tests.app.research.studies.test_study import read_contents, read_table
from tests.app.suggestions.test_repair import MEMORY
from tests.projects import write_tmx_file
from tm.records.project import ProjectSettings

SOURCES = ["The program calls fclose 3 times.", "Nobody knows why the menu vanished today."]


def create_study(store, tmp_path, **aids):
    create_study_project(store, tmp_path, SOURCES)
    import_files(store, [write_tmx_file(tmp_path / "client.tmx", MEMORY)], ImportOptions("texts"))
    condition = StudyCondition("c", SuggestionMode.MEMORY, **aids)
    return build_study(store, tmp_path, texts=(StudyText("texts.txt"),), conditions=(condition,))


@pytest.mark.parametrize(
    ("aids", "word", "span_count", "fragment_count", "aid"),
    [
        ({}, "fopen", 0, 0, ""),
        ({"repair": True, "fragments": True}, "fclose", 1, 1, "repair"),
        ({"repair": True, "blind": True}, "fclose", 0, 0, "repair"),
    ],
)
def test_condition_decides_on_repair_and_fragments(store, tmp_path, aids, word, span_count, fragment_count, aid):
    study = create_study(store, tmp_path, **aids)
    participation = join_study(study)
    with SimulatedParticipant(participation, 0) as participant:
        participant.enter_segment(1)
        assert str(participant.text) == f"Das Programm ruft {word} 3 Mal auf."
        assert len(participant.suggester.suggestion_list.suggestions[0].marked_spans) == span_count
        participant.confirm_segment()
        participant.enter_segment(2)
        assert len(participant.suggester.suggestion_list.fragments) == fragment_count
    assert ('"spans"' in read_contents(get_package_path(study))) == bool(span_count)
    merge_results(store, study, [write_result_file(participation, tmp_path)])
    assert [read_table(study)[0][name] for name in ("aid", "match")] == [aid, "83"]


def test_participant_store_of_an_earlier_release_gets_no_new_aid(store, tmp_path):
    participation = join_study(create_study(store, tmp_path))
    with participation.open_store() as participant_store:
        project_id = participation.load_part_project(participant_store, 0).id
        save_settings(participant_store, ProjectSettings(), project_id)
        participation.load_part_project(participant_store, 0)
        settings = load_settings(participant_store, ProjectSettings, project_id)
    assert not any((settings.repair, settings.fragments, settings.adapted_mt, settings.prediction))
