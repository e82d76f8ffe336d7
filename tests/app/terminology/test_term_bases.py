import pytest

from app.terminology.term_bases import Glossary, TermImport, add_term, import_into_term_base, import_terms
from mt_connectors.protocol import TermHint
from tests.app.qa.projects import EN_DE, make_project, make_segment
from tm.errors import CaesuraError, InputError
from tm.records.term import TermAttachment, TermStatus
from tm.store import terms
from tm.store.database import Store
from tm.store.staging import open_staging
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


@pytest.fixture
def project(store):
    return make_project(store, make_segment("Open the file."))[0]


@pytest.fixture
def write_csv(tmp_path):
    def write_file(text):
        (tmp_path / "terms.csv").write_text(text, "utf-8")
        return tmp_path / "terms.csv"

    return write_file


def list_translations(glossary, text="A file in a folder"):
    return [t for hit in glossary.find_terms(TaggedText.of(text), EN_DE) for t in hit.translations]


def list_term_base_names(store):
    with store.begin_read() as connection:
        return [term_base.name for term_base in terms.list_term_bases(connection)]


def test_import_uses_project_languages_and_is_visible_only_after_staging_ends(store, project, write_csv):
    glossary = Glossary(store, project)
    with open_staging(store) as staging_id:
        path = write_csv("file,Datei\nfolder,Ordner\nfile,Datei\n,,a stray note")
        assert import_terms(store, path, project, staging_id) == TermImport(2, 1, 1)
        assert (list_translations(glossary), list_term_base_names(store)) == ([], [])
    assert (list_translations(glossary), list_term_base_names(store)) == (["Datei", "Ordner"], ["Job"])


def test_failed_import_leaves_term_base_unchanged(store, project, write_csv):
    add_term(store, project, EN_DE, "folder", "Ordner")
    rows = "".join(f"file{number},Datei\n" for number in range(terms.ENTRIES_PER_BATCH + 5))
    for name in ("Job", "New"):
        with pytest.raises(InputError, match="more cells"):
            import_into_term_base(store, write_csv(f"en,de\n{rows}a,b,c"), name, EN_DE)
    assert list_term_base_names(store) == ["Job"]
    assert list_translations(Glossary(store, project), "file1 folder") == ["Ordner"]


def test_unattached_term_base_is_ignored_even_if_named_after_project(store, project, write_csv):
    import_into_term_base(store, write_csv("file,Akte"), "Job", EN_DE)
    glossary = Glossary(store, project)
    add_term(store, project, EN_DE, "file", "Datei")
    assert (list_translations(glossary), list_term_base_names(store)) == (["Datei"], ["Job", "Job (2)"])
    with store.begin_write() as connection:
        term_base = terms.get_term_base(connection, "Job")
        terms.attach_term_base(connection, project, TermAttachment(term_base))
    assert list_translations(glossary) == ["Datei", "Akte"]
    with store.begin_write() as connection:
        terms.detach_term_base(connection, project, term_base)
    assert list_translations(glossary) == ["Datei"]


def test_glossary_reflects_changes_from_another_connection(store, project):
    glossary = Glossary(store, project)
    with Store(store.path) as other_store:
        entry = add_term(other_store, project, EN_DE, " file\n", "Akte")
        assert list_translations(glossary) == ["Akte"]
        add_term(other_store, project, EN_DE, "file", "Datei")
        updated_entry = add_term(other_store, project, EN_DE, "file", "Akte", status=TermStatus.FORBIDDEN)
        assert (updated_entry.id, list_translations(glossary)) == (entry.id, ["Datei"])
        terms.delete_entries(other_store, [entry.id])
        assert list_translations(glossary) == []


def test_entry_is_recognised_in_reverse_language_direction(store, project):
    add_term(store, project, EN_DE, "file", "Datei")
    (hit,) = Glossary(store, project).find_terms(TaggedText.of("Dateien"), LanguagePair("de", "en"))
    assert hit.translations == ("file",)


def test_hints_use_longest_terms_and_exclude_forbidden_terms(store, project):
    add_term(store, project, EN_DE, "disk", "Scheibe")
    add_term(store, project, EN_DE, "hard disk", "Festplatte")
    add_term(store, project, EN_DE, "phone", "Handy", status=TermStatus.FORBIDDEN)
    add_term(store, project, EN_DE, "Caesura", "", keep=True)
    hints = Glossary(store, project).get_hints(TaggedText.of("Caesura: hard disks, phone"), EN_DE)
    assert hints == (TermHint("Caesura", "Caesura"), TermHint("hard disks", "Festplatte"))


@pytest.mark.parametrize(("source", "target"), [("file", " "), ("", ""), ("x" * 1001, "y")])
def test_incomplete_or_overlong_term_is_rejected(store, project, source, target):
    with pytest.raises(CaesuraError):
        add_term(store, project, EN_DE, source, target)
    assert list_term_base_names(store) == []


def test_deleted_terms_are_erased_from_database_files(store, project):
    def is_on_disk(word):
        return any(word in path.read_bytes().lower() for path in store.path.parent.glob("*.db*"))

    entry = add_term(store, project, EN_DE, "zeppelinium", "x")
    add_term(store, project, EN_DE, "quokkaware", "y")
    terms.delete_entries(store, [entry.id])
    assert (is_on_disk(b"zeppelinium"), is_on_disk(b"quokkaware")) == (False, True)
    with store.begin_read() as connection:
        term_base = terms.get_term_base(connection, "Job")
    terms.delete_term_base(store, term_base)
    assert not is_on_disk(b"quokkaware")
