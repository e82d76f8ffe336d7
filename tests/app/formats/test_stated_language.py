import pytest

from tests.app.formats.bilingual import (
    build_segment,
    build_tmx,
    build_unit,
    build_xliff1,
    build_xliff2,
    build_xliff2_unit,
)
from tests.projects import write_xliff_file


@pytest.fixture
def round_trip(cli, tmp_path):
    def import_and_export(path, target, translate=True):
        result = cli("import", path, "--project", "P", "--source-lang", "en", "--target-lang", target)
        if translate:
            cli("pretranslate", "P", "--pseudo")
        cli("export", "P", "--out", tmp_path / "out")
        return result.stderr, (tmp_path / "out" / path.name).read_text("utf-8")

    return import_and_export


@pytest.mark.parametrize(
    ("declared_language", "target_language", "expected_language", "warning"),
    [
        ("fr", "de", "de", "as its target language; once translated, it is exported as de"),
        ("zh-CN", "zh-TW", "zh-TW", "exported as zh-TW"),
        ("en", "en-GB", "en-GB", "exported as en-GB"),
        ("de", "de-CH", "de", "keeps that tag on export; Caesura works in de-CH"),
        ("de-DE", "de-CH", "de-DE", "keeps that tag"),
        ("German", "de", "German", "keeps that tag"),
        ("DE_de", "de-DE", "DE_de", ""),
        ("", "de", "de", ""),
    ],
)
def test_export_never_declares_a_wrong_language(
    round_trip, tmp_path, declared_language, target_language, expected_language, warning
):
    stderr, text = round_trip(
        write_xliff_file(tmp_path / "a.xlf", "One", languages=("en", declared_language)), target_language
    )
    assert f'target-language="{expected_language}"' in text
    assert warning in stderr
    assert bool(stderr) == bool(warning)
    assert "as notes" not in stderr


@pytest.mark.parametrize("suffix", ["xlf", "po"])
def test_targets_in_another_language_are_not_exported_as_the_new_language(cli, round_trip, tmp_path, suffix):
    job = tmp_path / f"a.{suffix}"
    if suffix == "xlf":
        write_xliff_file(job, ("One. Two.", "Un. Deux.", "final"), "Four", languages=("en", "fr"))
    else:
        job.write_text(
            'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "One. Two."\nmsgstr "Un. Deux."\n\nmsgid "Four"\nmsgstr ""\n'
        )
    message, unedited_text = round_trip(job, "de", translate=False)
    assert unedited_text == job.read_text("utf-8")
    assert "translations into fr are shown as notes" in message
    rows = cli.json("segments", "P")
    assert [(row["target"], row["status"]) for row in rows] == [("", "untranslated")] * 2
    (memory := tmp_path / "m.tmx").write_text(build_tmx({"en": "Four", "de": "Vier"}))
    cli("import", memory, "--project", "P")
    cli("pretranslate", "P")
    cli("export", "P", "--out", tmp_path / "edited")
    text = (tmp_path / "edited" / job.name).read_text("utf-8")
    assert "Vier" in text
    assert "Deux" not in text
    assert '"final"' not in text


@pytest.mark.parametrize("declared_language", ["de-DE", "German", "en", "en-GB", "unknown"])
def test_targets_are_kept_unless_the_file_declares_another_language(round_trip, tmp_path, declared_language):
    job = write_xliff_file(tmp_path / "a.xlf", ("One", "Eins", "final"), languages=("en", declared_language))
    assert round_trip(job, "de", translate=False)[1] == job.read_text("utf-8")


def test_target_language_attribute_is_updated_except_in_alt_trans(round_trip, tmp_path):
    french_target = '<target xml:lang="fr">Un</target>'
    body = build_unit("One", f"{french_target}<alt-trans>{french_target}</alt-trans>")
    (job := tmp_path / "a.xlf").write_text(build_xliff1(body, file=""))
    text = round_trip(job, "de")[1]
    assert 'target-language="de"' in text
    assert (text.count('xml:lang="de"'), text.count(f"<alt-trans>{french_target}")) == (1, 1)


def test_xliff_2_unedited_targets_also_get_the_new_language(round_trip, tmp_path):
    ignorable = '<ignorable><source> </source><target xml:lang="fr"> </target></ignorable>'
    body = build_xliff2_unit(build_segment("One", '<target xml:lang="fr">Un</target>'), ignorable)
    (job := tmp_path / "a.xlf").write_text(build_xliff2(body, ' trgLang="fr"'))
    text = round_trip(job, "de")[1]
    assert (text.count('trgLang="de"'), text.count('xml:lang="de"')) == (1, 2)


def test_a_catalogue_in_another_script_is_relabelled(round_trip, tmp_path):
    entries = 'msgid ""\nmsgstr "Language: zh_CN\\n"\n\nmsgid "One"\nmsgstr ""\n'
    (job := tmp_path / "a.po").write_text(entries)
    assert "Language: zh_TW" in round_trip(job, "zh-TW")[1]
