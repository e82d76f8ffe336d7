"""`caesura match` and `caesura concordance`."""

import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import wraps
from typing import Any

import click

from app.cli.common import json_option, open_store, print_result, read_stdin_lines
from app.cli.read_options import encoding_option
from app.memories.catalog import find_language_mismatch, get_memory
from tm.errors import CaesuraError
from tm.records.memory import Attachment, Match
from tm.records.segment import Side
from tm.search.matcher import Matcher
from tm.store.database import Store
from tm.text.languages import LanguagePair, normalise_tag
from tm.text.tagged import TaggedText
lazy from app.alignment.aligner import MemoryAligner
lazy from app.alignment.highlights import highlight_translations
lazy from app.memories.hit_records import describe_hit
lazy from tm.search.concordance import Concordance

_DAY = click.DateTime(["%Y-%m-%d"])
_SECONDS_IN_DAY = 86_400


def _add_memory_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the memory options. `command` receives the store, attachments and languages."""

    @click.option("--memory", "names", multiple=True, required=True, help="Repeat it in order of preference.")
    @click.option("--source-lang", required=True, help="The language to translate from.")
    @click.option("--target-lang", required=True, help="The language to translate into.")
    @click.option(
        "--penalty",
        "penalties",
        type=(str, click.IntRange(0, 100)),
        multiple=True,
        metavar="MEMORY POINTS",
        help="Take points off one memory's matches.",
    )
    @click.option("--no-reverse", is_flag=True, help="Leave out units made in the other direction.")
    @click.option("--since", type=_DAY, help="Only units changed on or after this day (UTC).")
    @click.option("--until", type=_DAY, help="Only units changed on or before this day (UTC).")
    @click.option("--author", default="", help="Only units that this person created or changed.")
    @wraps(command)
    def run_command(
        names: Sequence[str],
        source_lang: str,
        target_lang: str,
        penalties: Sequence[tuple[str, int]],
        no_reverse: bool,
        since: datetime | None,
        until: datetime | None,
        author: str,
        **options: Any,
    ) -> None:
        points = dict(penalties)
        for name in points.keys() - names:
            raise CaesuraError(f"--penalty names the memory “{name}”, which is not given with --memory.")
        store = open_store()
        attachments = [
            Attachment(
                get_memory(store, name),
                points.get(name, 0),
                reverse=not no_reverse,
                since=_to_timestamp(since) if since else None,
                until=_to_timestamp(until) + _SECONDS_IN_DAY if until else None,
                author=author,
            )
            for name in dict.fromkeys(names)
        ]
        languages = LanguagePair(normalise_tag(source_lang), normalise_tag(target_lang))
        _warn_of_missing_languages(store, attachments, languages)
        command(store, attachments, languages, **options)

    return run_command


@click.command("match")
@_add_memory_options
@click.option(
    "--min", "minimum", type=click.IntRange(0, 101), default=60, show_default=True, help="The lowest score to show."
)
@click.option("--limit", type=click.IntRange(1), default=5, show_default=True, help="Matches per line.")
@encoding_option
@json_option
def find_matches(
    store: Store,
    attachments: Sequence[Attachment],
    languages: LanguagePair,
    minimum: int,
    limit: int,
    encoding: str,
    as_json: bool,
) -> None:
    """Find the best matches for each line of standard input."""
    with Matcher(store, attachments, languages) as matcher:
        for query in read_stdin_lines(encoding):
            matches = matcher.find_matches(TaggedText.of(query), None, minimum, limit)
            if as_json:
                print_result({"query": query, "matches": [_match_to_record(m) for m in matches]}, True, "")
            else:
                lines = [f"  {m.score:3}  {m.source}\n       {m.target}" for m in matches]
                print_result({}, False, "\n".join([query, *(lines or ["  No match."])]))
            sys.stdout.flush()


@click.command("concordance")
@click.argument("words", nargs=-1, required=True)
@_add_memory_options
@click.option("--target", "in_target", is_flag=True, help="Search the translations.")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True)
@json_option
def search_concordance(
    store: Store,
    attachments: Sequence[Attachment],
    languages: LanguagePair,
    words: Sequence[str],
    in_target: bool,
    limit: int,
    as_json: bool,
) -> None:
    """Show the units that hold WORDS in any inflection. Put a phrase in "double quotes".

    A * in a word stands for any letters. The words found and their translation are marked.
    """
    with Concordance(store, attachments, languages) as searcher:
        hits = searcher.search(" ".join(words), Side.TARGET if in_target else Side.SOURCE, limit)
    with MemoryAligner(store, attachments if hits else [], languages, build_missing=True) as aligner:
        aligned_hits = highlight_translations(aligner, hits)
    for hit, aligned in zip(hits, aligned_hits, strict=True):
        marked = _highlight_spans(hit.source, aligned.source_spans), _highlight_spans(hit.target, aligned.target_spans)
        spans = {
            "source_spans": hit.source_spans,
            "target_spans": hit.target_spans,
            "translation_spans": aligned.source_spans if in_target else aligned.target_spans,
        }
        print_result(describe_hit(hit) | spans, as_json, "{}\n  {}".format(*marked))
    if not (hits or as_json):
        click.echo("No unit holds those words.", err=True)


def _warn_of_missing_languages(store: Store, attachments: Sequence[Attachment], languages: LanguagePair) -> None:
    """Warn of each memory without units for `languages`; a typo would look like no matches."""
    for attachment in attachments:
        if (available := find_language_mismatch(store, attachment, languages)) is not None:
            suffix = f"; it holds {', '.join(available)}" if available else ""
            click.echo(f"“{attachment.memory.name}” has no units for {languages}{suffix}.", err=True)


def _match_to_record(match: Match) -> dict[str, object]:
    penalties = {penalty.reason: penalty.points for penalty in match.penalties}
    return {"score": match.score, **describe_hit(match), "penalties": penalties}


def _highlight_spans(text: TaggedText, spans: Sequence[tuple[int, int]]) -> str:
    pieces, offset = [], 0
    for start, end in spans:
        pieces += [str(text[offset:start]), f"[[{text[start:end]}]]"]
        offset = end
    return "".join(pieces) + str(text[offset:])


def _to_timestamp(day: datetime) -> int:
    return int(day.replace(tzinfo=UTC).timestamp())
