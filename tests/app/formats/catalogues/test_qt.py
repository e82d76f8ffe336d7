from tests.app.formats.translation_helpers import list_notes, read_passages, translate_file
from tm.records.segment import Note, Status

CATALOGUE = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" sourcelanguage="en_GB">
<context>
    <name>Window</name>
    <message>
        <source>It&apos;s &amp;open</source>
        <extracomment>A state</extracomment>
        <translation type="unfinished"/>
    </message>
    <message><source>Old</source><translation type="vanished">Alt</translation></message>
    <message><source>Yes</source><translation>Tak</translation></message>
    <message numerus="yes">
        <source>%n day(s)</source>
        <translation type="unfinished">
            <numerusform></numerusform>
        </translation>
    </message>
</context>
</TS>
"""


def test_active_messages_are_read_with_the_plural_forms_of_the_target_language():
    passages = read_passages("qt-ts", CATALOGUE, "pl")
    assert [(str(p.source), str(p.target), p.status) for p in passages] == [
        ("It's &open", "", "untranslated"),
        ("Yes", "Tak", "translated"),
        *[("%n day(s)", "", "untranslated")] * 3,
    ]
    assert (passages[0].languages.source, list_notes(passages[0])) == ("en-GB", ["Context: Window", "A state"])


def test_only_the_translations_and_the_language_change():
    output = translate_file("qt-ts", CATALOGUE, "<&\x1b", "Tak", "a", "b", "c", language="pl-PL")
    forms = "\n            ".join(f"<numerusform>{form}</numerusform>" for form in "abc")
    assert output == (
        CATALOGUE.replace('"en_GB"', '"en_GB" language="pl_PL"')
        .replace(' type="unfinished"/>', '>&lt;&amp;<byte value="x1b"/></translation>')
        .replace(' type="unfinished"', "")
        .replace("<numerusform></numerusform>", forms)
    )
    assert str(read_passages("qt-ts", output)[0].target) == "<&\x1b"


def test_draft_is_written_as_unfinished_with_its_comment():
    output = translate_file("qt-ts", CATALOGUE, None, "Ja", status=Status.DRAFT, comments=(Note("Sure?"),))
    passage = read_passages("qt-ts", output)[1]
    assert (str(passage.target), passage.status, list_notes(passage)[-1]) == ("Ja", "draft", "Sure?")
