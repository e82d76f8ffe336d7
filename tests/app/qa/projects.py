"""Small projects and dictionaries for the tests of terms and checks."""

from dataclasses import replace

from tm.records.project import Document
from tm.records.segment import Anchor, Segment, Status
from tm.store.projects import add_document, create_project
from tm.store.segments import add_segments, iter_project_segments
from tm.store.staging import open_staging
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

EN_DE = LanguagePair("en", "de")
WORDS = "Datei/N die der das öffnen speichern Name/N Fenster bzw. Arbeit Akte und E-Mail geht's"


def make_segment(source, target="", languages=EN_DE, **fields):
    fields.setdefault("status", Status.TRANSLATED if target else Status.UNTRANSLATED)
    texts = TaggedText.parse(source), TaggedText.parse(target)
    return Segment(1, 1, Anchor("", 0), languages, *texts, **fields)


def make_project(store, *segments, name="Job"):
    """Create a project with `segments`; return its id and the stored segments."""
    with open_staging(store) as staging_id:
        with store.begin_write() as connection:
            project_id = create_project(connection, name).id
        document = Document(0, project_id, "job.xlf", "xliff", EN_DE)
        document_id = add_document(store, document, b"", staging_id)
        anchored_segments = [
            replace(segment, document_id=document_id, anchor=Anchor(str(index), index))
            for index, segment in enumerate(segments)
        ]
        with store.begin_write() as connection:
            add_segments(connection, anchored_segments)
    with store.begin_read() as connection:
        return project_id, list(iter_project_segments(connection, project_id))


def write_dictionary(directory, name="de", words=WORDS):
    """Write a Hunspell dictionary of `words`. In the store's dictionary directory, it overrides the
    system dictionary.
    """
    directory.mkdir(parents=True, exist_ok=True)
    affixes = "SET UTF-8\nTRY aeinrst\nWORDCHARS .-'\nSFX N Y 2\nSFX N 0 en i\nSFX N 0 n e\n"
    (directory / f"{name}.aff").write_text(affixes, "utf-8")
    entries = words.split()
    (directory / f"{name}.dic").write_text("\n".join([str(len(entries)), *entries, ""]), "utf-8")
    return directory / f"{name}.dic"
