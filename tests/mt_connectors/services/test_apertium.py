import subprocess

import psutil
import pytest

from mt_connectors.protocol import EngineError, Failure
from mt_connectors.services import apertium as module
from tests.mt_connectors.services.conftest import needs_apertium, translate_sources
from tm.text.languages import LanguagePair


def list_pipeline_processes(engine):
    """Return the processes of the only pipeline that `engine` has started."""
    (pipeline,) = engine._pipelines.values()
    shell = psutil.Process(pipeline._process.pid)
    return [shell, *shell.children()]


@pytest.fixture
def install_stub_pipeline(tmp_path, monkeypatch):
    """A function that installs a shell script in place of the English-Spanish pipeline."""
    monkeypatch.setenv("APERTIUM_DATADIR", str(tmp_path))
    (tmp_path / "modes").mkdir()

    def install_script(script):
        stage = tmp_path / "stage"
        stage.write_text(f"#!/bin/bash\n{script}\n")
        stage.chmod(0o700)
        (tmp_path / "modes" / "eng-spa.mode").write_text(f"{stage}\n")

    return install_script


@needs_apertium
def test_output_matches_the_apertium_command(apertium):
    sources = ["The white house is big.", "I don't have 3.5 books, e.g. these", "Where is the dog?"]
    command = ["apertium", "-u", "eng-spa"]
    expected = [
        subprocess.run(command, input=source, capture_output=True, encoding="utf-8").stdout.strip()
        for source in sources
    ]
    assert translate_sources(apertium, *sources) == expected
    assert expected[0] == "La casa blanca es grande."


@needs_apertium
def test_tags_follow_reordered_words(apertium):
    assert translate_sources(apertium, "The {1>white<1} {2>house<2} is {3>very big<3}.") == [
        "La {2>casa<2} {1>blanca<1} es {3>muy grande<3}."
    ]


@needs_apertium
def test_tags_do_not_split_fixed_phrases(apertium):
    assert translate_sources(apertium, "It consists {1>of a white<1} house instead of a car.") == [
        "Consta {1>de una casa blanca<1} en vez de un coche."
    ]


@needs_apertium
def test_a_translation_does_not_depend_on_earlier_segments(apertium):
    probe = "To convert a zib from HICON you can use it."
    first = translate_sources(apertium, probe)
    translate_sources(apertium, "This can be tedious if you have a lot of tables.")
    assert translate_sources(apertium, probe) == first


@needs_apertium
def test_final_abbreviation_may_absorb_the_appended_full_stop(apertium):
    (result,) = translate_sources(apertium, "short month form||Jan")
    assert "mes corto" in result


@needs_apertium
def test_regional_variant_is_used_if_available(apertium):
    results = [
        translate_sources(apertium, "El color", languages=LanguagePair("es", target))
        for target in ("en-US", "en-GB", "en")
    ]
    assert results == [["The color"], ["The colour"], ["The colour"]]


@needs_apertium
def test_pipeline_is_reused_and_terminated_on_close(apertium):
    translate_sources(apertium, "one")
    processes = list_pipeline_processes(apertium)
    translate_sources(apertium, "two")
    assert list_pipeline_processes(apertium) == processes
    apertium.close()
    assert not processes[0].is_running()


@needs_apertium
def test_terminated_pipeline_is_restarted(apertium):
    translate_sources(apertium, "one")
    for process in list_pipeline_processes(apertium):
        process.terminate()
    assert translate_sources(apertium, "The house") == ["La casa"]


@needs_apertium
def test_segment_larger_than_the_pipe_buffer_is_translated(apertium):
    (result,) = translate_sources(apertium, "{1>Zib<1}" + " 日本語日本語日本語." * 2500)
    assert result.count("日本語") == 7500


@needs_apertium
def test_error_names_the_uninstalled_language_pair(apertium):
    with pytest.raises(EngineError, match="Work does not translate en into qaa"):
        translate_sources(apertium, "one", languages=LanguagePair("en", "qaa"))


@needs_apertium
@pytest.mark.parametrize(("script", "failure"), [("exec sleep 60", Failure.CONNECTION), ("exit 1", Failure.MODEL)])
def test_hung_or_failing_pipeline_is_reported(apertium, install_stub_pipeline, monkeypatch, script, failure):
    install_stub_pipeline(script)
    if failure is Failure.CONNECTION:
        monkeypatch.setattr(module, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(EngineError) as raised:
        translate_sources(apertium, "one")
    assert raised.value.failure is failure


@needs_apertium
def test_stale_output_of_another_segment_is_discarded(apertium, install_stub_pipeline):
    install_stub_pipeline(r"printf 'stale.[][7]\0'; exec sleep 60")
    assert translate_sources(apertium, "one") == [None]


def test_missing_apertium_is_reported(apertium, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(EngineError, match="not installed") as raised:
        translate_sources(apertium, "one")
    assert raised.value.failure is Failure.MODEL
