"""`caesura align`."""

import click

from app.cli import align_documents, align_models
from app.cli.common import json_option, print_result, read_stdin_lines, show_progress
from app.cli.read_options import encoding_option
from tm.text.languages import LanguagePair, check_tag, normalise_tag
lazy from app.alignment.encoder_install import load_encoder
lazy from app.alignment.encoder_words import align_encoded_corpus
lazy from app.alignment.words import align_corpus, parse_token_pairs


@click.group("align", commands=[*align_documents.COMMANDS, *align_models.COMMANDS])
def align_group() -> None:
    """Align translations with their sources."""


@align_group.command("words")
@click.option("--source-lang", required=True, help="The language of the text before the tab.")
@click.option("--target-lang", required=True, help="The language of the text after the tab.")
@align_models.model_option
@encoding_option
@json_option
def align_words(source_lang: str, target_lang: str, model: str, encoding: str, as_json: bool) -> None:
    """Link the words in each line of standard input: source tokens, a tab, and target tokens.

    Tokens are separated by spaces. Without --model, the aligner trains on all the lines.
    A link is the indexes of a
    source token and a target token, from 0.
    """
    for tag in (source_lang, target_lang):
        check_tag(tag)
    languages = LanguagePair(normalise_tag(source_lang), normalise_tag(target_lang))
    pairs = parse_token_pairs(read_stdin_lines(encoding), "standard input")
    with show_progress("Aligning") as progress:
        if model:
            corpus_links = align_encoded_corpus(pairs, load_encoder(model), progress)
        else:
            corpus_links = align_corpus(pairs, languages, progress)
    for links in corpus_links:
        print_result({"links": links}, as_json, " ".join(f"{source}-{target}" for source, target in links))
