"""Source checks and term candidates on a 100,000-word project, and how good the proposals are.

    python -m tests.benchmarks.source FOLDER MEMORY.tmx [--store FILE] [--quality] [--half 0|1]

FOLDER holds en-de.tsv.xz (package, source, target); the project is the text of LibreOffice's help.
`--store` keeps the imported memory for the next run.

`--quality` needs a memory of those real pairs. It takes the candidates that the memory also has as
whole units, hides those units, and compares the proposal from the other units with their targets.
The baseline is the commonest content word in the targets.
"""

import argparse
import lzma
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from app.documents.importer import ImportOptions, import_files
from app.qa.source.runner import check_source
from app.terminology.equivalents import propose_translations
from app.terminology.extraction import TranslationProposer, find_candidates
from app.terminology.phrases import iter_phrases
from tests.benchmarks.report import print_header, print_row, record_time
from tests.projects import write_xliff_file
from tm.records.memory import Attachment
from tm.records.segment import Side
from tm.search.concordance import Concordance
from tm.store.database import Store
from tm.store.memories import attach_memory, list_attachments, list_memories
from tm.store.projects import list_projects
from tm.text.languages import LanguagePair
from tm.text.tokens import extract_words, stem_word

LANGUAGES = LanguagePair("en", "de")
WORD_COUNT = 100_000
PROJECT_NAME = "Source benchmark"


def read_pairs(directory):
    with lzma.open(directory / "en-de.tsv.xz", "rt", encoding="utf-8", newline="\n") as lines:
        return [line.rstrip("\n").split("\t") for line in lines]


def iter_project_sources(pairs):
    word_count = 0
    for package, source, _ in pairs:
        if package == "lohelp" and word_count < WORD_COUNT and "{" not in source and "}" not in source:
            word_count += len(source.split())
            yield source


def prepare_project(store, directory, sources, tmx):
    with store.begin_read() as connection:
        projects = [project for project in list_projects(connection) if project.name == PROJECT_NAME]
        has_memory = bool(list_memories(connection))
    if projects:
        return projects[0].id
    if not has_memory:
        import_files(store, [tmx], ImportOptions(memory="Memory"))
    options = ImportOptions(PROJECT_NAME, split=False)
    project = import_files(store, [write_xliff_file(directory / "job.xlf", *sources)], options).project
    with store.begin_write() as connection:
        for memory in list_memories(connection):
            attach_memory(connection, project.id, Attachment(memory))
    return project.id


def time_call(function, *args):
    seconds = []
    with record_time(seconds):
        result = function(*args)
    return seconds[0], result


def measure_speed(store, project_id, sources):
    from HanTa.HanoverTagger import HanoverTagger

    from app.nlp import pos_tagger

    tagger = HanoverTagger("morphmodel_en.pgz")
    token_lists = [pos_tagger._TOKEN.findall(source) for source in sources]
    tagging_seconds, _ = time_call(lambda: [tagger.tag_sent(tokens, taglevel=0) for tokens in token_lists if tokens])
    baseline = f"HanTa's tagging alone: {tagging_seconds:.1f} s"
    seconds, report = time_call(check_source, store, project_id)
    print_row(f"Source checks, {WORD_COUNT:,} words ({len(report.flags):,} flags)", f"{seconds:.1f} s", baseline)
    for function in (pos_tagger._load_model, pos_tagger._parse_token, pos_tagger.get_tag_scores):
        function.cache_clear()
    seconds, candidates = time_call(find_candidates, store, project_id)
    print_row(f"Term candidates, {WORD_COUNT:,} words ({len(candidates):,} found)", f"{seconds:.1f} s", baseline)
    proposer = TranslationProposer(store, project_id)
    seconds, _ = time_call(proposer.propose_translations, candidates[:8])
    print_row("First 8 proposals, with opening the memory", f"{seconds:.2f} s")
    seconds, _ = time_call(proposer.propose_translations, candidates[8:208])
    with store.begin_read() as connection:
        search = Concordance(store, list_attachments(connection, project_id), LANGUAGES).search
    search_seconds, _ = time_call(lambda: [search(f'"{candidate.term}"') for candidate in candidates[8:208]])
    print_row("Proposals, per candidate", f"{seconds * 5:.0f} ms", f"Concordance: {search_seconds * 5:.0f} ms")


def normalise_term(text, language):
    plain_text = text.translate(str.maketrans("", "", "_~&-"))
    return "".join(stem_word(word, language) for word in extract_words(plain_text, language))


def measure_quality(store, project_id, pairs, half):
    references = defaultdict(set)
    for _, source, target in pairs:
        if len(source) < 60:
            references[normalise_term(source, "en")].add(normalise_term(target, "de"))
    terms = [c.term for c in find_candidates(store, project_id) if normalise_term(c.term, "en") in references]
    with store.begin_read() as connection:
        concordance = Concordance(store, list_attachments(connection, project_id), LANGUAGES)

    def search_held_out(query, side, limit):
        hits = concordance.search(query, side, limit + 30)
        return [hit for hit in hits if normalise_term(hit.source.plain, "en") != normalise_term(term, "en")][:limit]

    # The weights were tuned on half 0.
    random.Random(0).shuffle(terms)
    counts = defaultdict(Counter)
    for term in terms[half::2]:
        expected, count = (
            references[normalise_term(term, "en")],
            counts["several words" if " " in term else "one word"],
        )
        proposals = [
            normalise_term(proposal.translation, "de")
            for proposal in propose_translations(term, LANGUAGES, search_held_out)
        ]
        most_common = Counter(
            normalise_term(phrase.text, "de")
            for hit in search_held_out(f'"{term}"', Side.SOURCE, 40)
            for phrase in iter_phrases(hit.target.plain, "de")
            if len(phrase.key) == 1
        ).most_common(1)
        count.update(
            terms=1,
            proposed=bool(proposals),
            first=bool(proposals and proposals[0] in expected),
            any=bool(expected.intersection(proposals)),
            baseline=bool(proposals and most_common[0][0] in expected),
        )
    for kind, n in sorted(counts.items()):
        print_row(f"Terms of {kind} with a proposal", f"{n['proposed']} of {n['terms']}")
        top_rate, any_rate, baseline = (n[k] / n["proposed"] for k in ("first", "any", "baseline"))
        print_row("First proposal is the hidden translation", f"{top_rate:.0%}", f"{baseline:.0%}")
        print_row("One of the proposals is", f"{any_rate:.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("memory", type=Path)
    parser.add_argument("--store", type=Path)
    parser.add_argument("--quality", action="store_true")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    options = parser.parse_args()
    pairs = read_pairs(options.folder)
    sources = list(iter_project_sources(pairs))
    with tempfile.TemporaryDirectory() as name, Store(options.store or Path(name, "s.db")) as store:
        project_id = prepare_project(store, Path(name), sources, options.memory)
        print_header()
        if options.quality:
            measure_quality(store, project_id, pairs, options.half)
        else:
            measure_speed(store, project_id, sources)


if __name__ == "__main__":
    main()
