"""`caesura align documents`, and the commands for the alignments that it keeps for review."""

from collections.abc import Sequence
from pathlib import Path

import click

from app.alignment.sentence_links import MIN_CONFIDENCE, join_sentences
from app.bitext.model import LinkSelection
from app.cli.align_models import model_option
from app.cli.common import PATH, json_option, open_store, print_result, show_progress
from app.cli.memory_units import ask_confirmation, yes_option
from app.cli.read_options import encoding_option
from tm.text.languages import LanguagePair, normalise_tag
lazy from app.bitext import storage
lazy from app.bitext.documents import AlignedPair, AlignOptions, align_paths
lazy from app.bitext.units import add_alignments_to_memory, add_bitexts_to_memory
lazy from app.terminology.term_pairs import propose_term_pairs

_links_option = click.option(
    "--links",
    "selection",
    type=click.Choice([selection.value for selection in LinkSelection]),
    default=LinkSelection.CONFIDENT.value,
    show_default=True,
    help="Which links become units; all includes the uncertain and the identical ones.",
)


@click.command("documents")
@click.argument("source", type=PATH)
@click.argument("target", type=PATH)
@click.option("--source-lang", required=True, help="The language of SOURCE.")
@click.option("--target-lang", required=True, help="The language of TARGET.")
@click.option("--memory", default="", help="Add the links to this memory, which is made if new, and learn from it.")
@_links_option
@click.option("--review", is_flag=True, help="Keep the links for the alignment editor, and add no units yet.")
@click.option("--learn-from", "lexicon_names", multiple=True, help="Another memory or termbase. Can be repeated.")
@model_option
@click.option("--comparable", is_flag=True, help="The texts are only partly parallel, or in a different order.")
@click.option("--terms", "prints_terms", is_flag=True, help="Print proposed term pairs instead of the links.")
@click.option("--one-per-line", is_flag=True, help="Read each line of a text file as one sentence.")
@encoding_option
@json_option
def align_documents(
    source: Path,
    target: Path,
    source_lang: str,
    target_lang: str,
    memory: str,
    selection: str,
    review: bool,
    lexicon_names: Sequence[str],
    model: str,
    comparable: bool,
    prints_terms: bool,
    one_per_line: bool,
    encoding: str,
    as_json: bool,
) -> None:
    """Link the sentences of SOURCE to those of its translation TARGET.

    Give two files, which can be in different formats, or two directories. Sentence indices start at 0.
    """
    if review and not memory:
        raise click.UsageError("--review needs --memory, which will receive the units.")
    languages = LanguagePair(normalise_tag(source_lang), normalise_tag(target_lang))
    options = AlignOptions(
        languages, memory, lexicon_names, model, comparable, one_per_line=one_per_line, encoding=encoding
    )
    store = open_store() if memory or lexicon_names else None
    with show_progress("Aligning") as progress:
        run = align_paths(store, source, target, options, progress)
    bitexts, messages = [pair.bitext for pair in run.pairs], list(run.warnings)
    if store and review:
        ids = storage.save_bitexts(store, memory, bitexts)
        messages += [f"{bitext.name}: kept as alignment {id_}." for bitext, id_ in zip(bitexts, ids, strict=True)]
    elif store and memory:
        messages += map(str, add_bitexts_to_memory(store, memory, bitexts, LinkSelection(selection)))
    if prints_terms:
        _print_term_pairs(run.pairs, options, as_json)
    else:
        for pair in run.pairs:
            _print_links(pair, source.is_dir(), as_json)
    for message in messages:
        click.echo(message, err=True)


@click.command("list")
@json_option
def list_alignments(as_json: bool) -> None:
    """List the document alignments that are kept for review."""
    for alignment in storage.list_alignments(open_store()):
        record = {
            "alignment": alignment.id,
            "source_file": alignment.source_name,
            "target_file": alignment.target_name,
            "memory": alignment.memory.name,
            "links": alignment.link_count,
            "reviewed": alignment.reviewed_count,
            "uncertain": alignment.uncertain_count,
            "units": alignment.unit_status,
        }
        counts = ", ".join(f"{record[key]:,} {key}" for key in ("links", "reviewed", "uncertain"))
        cells = str(alignment.id), alignment.name, counts, f"{alignment.memory.name}: {alignment.unit_status}"
        print_result(record, as_json, "\t".join(cells))


@click.command("add-units")
@click.argument("alignment_ids", metavar="ALIGNMENT...", nargs=-1, required=True, type=int)
@_links_option
@json_option
def add_units(alignment_ids: Sequence[int], selection: str, as_json: bool) -> None:
    """Add the links of kept alignments to their memories, in place of their outdated units."""
    store = open_store()
    ids = [storage.get_alignment(store, alignment_id).id for alignment_id in alignment_ids]
    with show_progress("Adding") as progress:
        reports = add_alignments_to_memory(store, ids, LinkSelection(selection), progress)
    for report in reports:
        record = {
            "from": report.name,
            "into": report.memory,
            "import": report.import_id,
            "added": report.added,
            "duplicate": report.duplicates,
            "removed": report.removed,
            "left_out": report.omissions,
        }
        print_result(record, as_json, str(report))


@click.command("delete")
@click.argument("alignment_ids", metavar="ALIGNMENT...", nargs=-1, required=True, type=int)
@yes_option
def delete_alignments(alignment_ids: Sequence[int], yes: bool) -> None:
    """Erase kept alignments. Their units stay in the memory."""
    store = open_store()
    alignments = [storage.get_alignment(store, alignment_id) for alignment_id in alignment_ids]
    ask_confirmation(storage.format_delete_prompt(alignments), yes)
    storage.delete_alignments(store, alignment_ids)


COMMANDS = [align_documents, list_alignments, add_units, delete_alignments]


def _print_term_pairs(pairs: Sequence[AlignedPair], options: AlignOptions, as_json: bool) -> None:
    languages = options.languages
    texts = [
        (
            join_sentences(source, range(len(source)), languages.source).plain,
            join_sentences(target, range(len(target)), languages.target).plain,
        )
        for pair in pairs
        for source, target in (link.sides for link in pair.bitext.links if link.confidence >= MIN_CONFIDENCE)
        if source and target
    ]
    with show_progress("Finding terms") as progress:
        term_pairs = propose_term_pairs(texts, languages, model=options.model, progress=progress)
    for term in term_pairs:
        record = {"source": term.source, "target": term.target, "pairs": term.pair_count, "score": term.score}
        print_result(record, as_json, "\t".join(map(str, record.values())))


def _print_links(pair: AlignedPair, with_names: bool, as_json: bool) -> None:
    bitext = pair.bitext
    names = {"source_file": bitext.source_name, "target_file": bitext.target_name} if with_names else {}
    languages = bitext.languages.source, bitext.languages.target
    for link, index_link in zip(bitext.links, pair.index_links, strict=True):
        source, target = (
            str(join_sentences(cell, range(len(cell)), language))
            for cell, language in zip(link.sides, languages, strict=True)
        )
        record = {
            "source_indices": index_link.source_indices,
            "target_indices": index_link.target_indices,
            "source": source,
            "target": target,
            "confidence": link.confidence,
        }
        columns = (" ".join(text.split()) for text in (f"{link.confidence:.2f}", source, target, *names.values()))
        print_result(record | names, as_json, "\t".join(columns))
