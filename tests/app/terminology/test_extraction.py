import csv

from app.documents.importer import ImportOptions, import_files
from app.terminology.extraction import TranslationProposer, find_candidates
from app.terminology.term_bases import Glossary, add_term
from tests.projects import load_segments, make_project, write_tmx_file
from tm.text.languages import LanguagePair

EN_DE = LanguagePair("en", "de")
SOURCES = (
    "Replace the {1>brake<1} pad.",
    "Clean the brake pads.",
    "Dry the brake pad and the gasket.",
    "The gasket leaks.",
)
MEMORY = [
    ("Check the brake pad.", "Prüfen Sie den Bremsbelag."),
    ("The brake pad is worn.", "Der Bremsbelag ist abgenutzt."),
    ("Never oil a brake pad.", "Ölen Sie niemals einen Bremsbelag."),
    ("Check the chain.", "Prüfen Sie die Kette."),
    ("Check the gasket daily.", "Prüfen Sie täglich die Dichtung."),
]


def propose_translations(store, project):
    candidates = find_candidates(store, project.id)
    proposal_lists = TranslationProposer(store, project.id).propose_translations(candidates)
    return {
        candidate.term: [(p.translation, p.unit_count, p.total_count) for p in proposals]
        for candidate, proposals in zip(candidates, proposal_lists, strict=True)
    }


def test_proposal_requires_more_than_one_supporting_sentence(store, tmp_path):
    project = make_project(store, tmp_path, *SOURCES, memory=MEMORY)
    assert propose_translations(store, project) == {"brake pad": [("Bremsbelag", 3, 3)], "gasket": []}


def test_single_unit_whose_source_is_the_term_produces_proposal(store, tmp_path):
    project = make_project(store, tmp_path, *SOURCES, memory=[("Gasket:", "Dich_tung:")])
    assert propose_translations(store, project)["gasket"] == [("Dichtung", 1, 1)]


def test_multi_word_proposal_is_complete_and_lower_case(store, tmp_path):
    memory = [
        ("Brake pad worn", "Plaquette de frein usée"),
        ("Brake pad missing", "Plaquette de frein absente"),
        ("Check the brake pads.", "Vérifiez les plaquettes de frein."),
    ]
    project = make_project(store, tmp_path, *SOURCES, memory=memory, languages=("en", "fr"))
    assert propose_translations(store, project)["brake pad"] == [("plaquette de frein", 3, 3)]


def test_near_duplicate_units_produce_no_proposal(store, tmp_path):
    memory = [(f"Gasket for cylinder {n}", f"Dichtung {n}, Zylinder") for n in range(4)]
    project = make_project(store, tmp_path, *SOURCES, memory=memory)
    assert propose_translations(store, project)["gasket"] == []


def test_unattached_memory_and_raw_mt_produce_no_proposal(store, tmp_path):
    make_project(store, tmp_path / "other", *SOURCES, memory=MEMORY, name="Other")
    project = make_project(store, tmp_path, *SOURCES)
    raw_mt_path = write_tmx_file(tmp_path / "raw.tmx", MEMORY, 'creationid="MT!"')
    import_files(store, [raw_mt_path], ImportOptions("Job"))
    assert propose_translations(store, project) == {"brake pad": [], "gasket": []}


def test_existing_terms_are_excluded_in_any_inflection(store, tmp_path):
    project = make_project(store, tmp_path, *SOURCES)
    add_term(store, project.id, EN_DE, "Brake pads", "Bremsbeläge")
    assert list(propose_translations(store, project)) == ["gasket"]


def test_source_terms_command_lists_adds_dismisses_and_restores_candidates(store, cli, tmp_path):
    project = make_project(store, tmp_path, *SOURCES, memory=MEMORY)
    first, _ = cli.json("source", "terms", "Job")
    assert (first["term"], first["count"], first["segments"]) == ("brake pad", 3, [1, 2, 3])
    example = first["proposals"][0]["examples"][0]
    assert (example["source"], example["target"]) in MEMORY
    assert example["target"][example["start"] : example["end"]] == "Bremsbelag"

    result = cli("source", "terms", "Job", "--add", "brake pad", "--add", "gasket", status=1)
    assert "no translation of “gasket”" in result.output
    assert "not among" in cli("source", "terms", "Job", "--add", "wheel", status=1).output
    assert cli.json("source", "terms", "Job", "--add", "brake pad", "--dismiss", "Gasket") == []
    (hit,) = Glossary(store, project.id).find_terms(load_segments(store, project)[1].source, EN_DE)
    assert hit.translations == ("Bremsbelag",)
    assert [r["term"] for r in cli.json("source", "terms", "Job", "--restore", "gasket")] == ["gasket"]


def test_exported_candidate_csv_can_be_imported_as_terms(store, cli, tmp_path):
    make_project(store, tmp_path, *SOURCES, memory=MEMORY)
    csv_path = tmp_path / "terms.csv"
    cli("source", "terms", "Job", "--limit", 1, "--out", csv_path)
    with csv_path.open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["en", "de"], ["brake pad", "Bremsbelag"]]
    cli("import", csv_path, "--project", "Job")
    assert [record["term"] for record in cli.json("source", "terms", "Job")] == ["gasket"]
