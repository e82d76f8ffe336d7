"""Keeping the links to a document's headings, whose automatic ids change with their text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from app.formats.monolingual.inline_content import Item, Run, Span

type Range = tuple[int, int]

_HTML_LINK = r"""<[A-Za-z][^<>]{0,2000}?\s(?:href|to)=["']?"""
_FRAGMENT = r"""#(?P<fragment>[^\s"'<>()]++)"""
_HTML_LINKS = re.compile(_HTML_LINK + _FRAGMENT)
# The first two alternatives consume escapes and code spans, which contain no links.
_MARKDOWN_LINKS = re.compile(
    r"\\.|(?<!`)(`++)(?s:.){1,2000}?(?<!`)\1(?!`)"
    rf"""|(?:\]\(\s*+(?:<|\{{\{{[<%]\s*+(?:rel)?ref\s++")?|{_HTML_LINK}){_FRAGMENT}"""
)
_DEFINITION_LINK = re.compile(rf"\A(?:\\.|[^\]\\])*+\]:[\s>]*+<?{_FRAGMENT}")
_EXPLICIT_ID = re.compile(r"""(?:\s(?:id|name)=["']?|\{(?::|/\*)? *+#)([^\s"'<>{}]++)""")
_CODE_DELIMITER = re.compile(r"\A(?:`+ ?|<\w+>)|(?: ?`+|</\w+>)\Z")


def _slugify_github(title: str) -> str:
    """Hugo, Jekyll and Docusaurus have the same rule."""
    characters = (c for c in title if c in "-_ " or unicodedata.category(c)[0] in "LMN")
    return "".join(characters).replace(" ", "-")


def _slugify_mkdocs(title: str) -> str:
    ascii_title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", ascii_title).strip())


def _slugify_vitepress(title: str) -> str:
    unaccented_title = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title))
    return re.sub(r"\A(?=\d)", "_", re.sub(r"[\W_]+", "-", unaccented_title).strip("-"))


def _slugify_pandoc(title: str) -> str:
    return re.sub(r"\A[\W\d_]+", "", "-".join(re.sub(r"[^\w\s.-]", "", title).split()))


# Each rule for a lower-case title, with the separator before the number of a duplicate. GitHub's is first.
_SLUG_RULES = ((_slugify_github, "-"), (_slugify_mkdocs, "_"), (_slugify_vitepress, "-"), (_slugify_pandoc, "-"))


@dataclass(slots=True)
class _Heading:
    source: Sequence[Item]
    target: Sequence[Item]


class HeadingLinks:
    """The headings of the file `text`, and the ranges in it that may contain links to them."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._headings: dict[Range, _Heading] = {}  # In document order; none has an explicit id.
        self._explicit_ids: set[str] = set()
        self._link_patterns: dict[Range, re.Pattern[str]] = {}

    def add_heading(self, start: int, end: int, items: Sequence[Item], attributes: str) -> None:
        """Add the heading whose `items` are at `start:end`. `attributes` is the list in braces after them."""
        if ids := _EXPLICIT_ID.findall(attributes):
            self._explicit_ids.update(ids)
        else:
            self._headings[start, end] = _Heading(items, items)

    def set_target(self, start: int, end: int, items: Sequence[Item]) -> None:
        """Record the translation of `start:end`, if that is a heading."""
        if heading := self._headings.get((start, end)):
            heading.target = items

    def add_markdown(self, start: int, end: int) -> None:
        self._link_patterns[start, end] = _MARKDOWN_LINKS

    def add_html(self, start: int, end: int) -> None:
        self._link_patterns[start, end] = _HTML_LINKS

    def add_definition(self, start: int, end: int) -> None:
        self._link_patterns[start, end] = _DEFINITION_LINK

    def update_links(self, replacements: dict[Range, str]) -> None:
        """Edit `replacements`, the new texts by range, so that each link has the new id of its heading.

        The new id is GitHub's. If another generator would derive a different one, the heading gets an HTML anchor.
        """
        if "#" not in self._text or all(heading.source is heading.target for heading in self._headings.values()):
            return
        texts = {span: replacements.get(span, self._text[span[0] : span[1]]) for span in self._link_patterns}
        links = {
            span: [match for match in self._link_patterns[span].finditer(text) if match["fragment"]]
            for span, text in texts.items()
            if "#" in text
        }
        fragments = {unquote(match["fragment"]) for matches in links.values() for match in matches}
        if not fragments:
            return
        fragments -= self._collect_explicit_ids(texts.values())
        new_ids: dict[str, str] = {}
        anchors: dict[Range, str] = {}
        for fragment, heading_span, ids in self._iter_changed_ids(sorted(fragments)):
            new_ids[fragment] = ids[0] or fragment.lower()
            if any(other_id != new_ids[fragment] for other_id in ids):
                new_ids[fragment] = anchors.setdefault(heading_span, new_ids[fragment])
        for span, matches in links.items():
            pieces: list[str] = []
            offset = 0
            for match in matches:
                if new_id := new_ids.get(unquote(match["fragment"])):
                    pieces += [texts[span][offset : match.start("fragment")], new_id]
                    offset = match.end("fragment")
            if pieces:
                texts[span] = replacements[span] = "".join(pieces) + texts[span][offset:]
        for span, anchor in anchors.items():
            replacements[span] = format_anchor(anchor) + texts[span]

    def find_lost_ids(self, original: HeadingLinks, fragments: Iterable[str]) -> Iterator[tuple[int, str]]:
        """Yield each of `fragments` that names a heading only in `original`, with the offset of its translation."""
        for heading, original_heading in zip(self._headings.values(), original._headings.values(), strict=False):
            heading.source = original_heading.source
        explicit_ids = original._collect_explicit_ids(
            original._text[start:end] for start, end in original._link_patterns
        )
        for fragment, (start, _), _ in self._iter_changed_ids(sorted(set(fragments) - explicit_ids)):
            if not self._text.startswith(format_anchor(fragment), start):
                yield start, fragment

    def _collect_explicit_ids(self, texts: Iterable[str]) -> set[str]:
        return self._explicit_ids | {*_EXPLICIT_ID.findall(text) for text in texts}

    def _iter_changed_ids(self, fragments: Iterable[str]) -> Iterator[tuple[str, Range, list[str]]]:
        """Yield each of `fragments` that stops naming its heading, with the heading's range and new id by rule."""
        spans = list(self._headings)
        sources = [_get_title(heading.source) for heading in self._headings.values()]
        targets = [_get_title(heading.target) for heading in self._headings.values()]
        old_indexes = [_index_ids(sources, slugify, separator) for slugify, separator in _SLUG_RULES]
        new_ids = [list(_index_ids(targets, slugify, separator)) for slugify, separator in _SLUG_RULES]
        for fragment in fragments:
            old_id = fragment.lower()
            matches = [(rule, indexes[old_id]) for rule, indexes in enumerate(old_indexes) if old_id in indexes]
            if matches:
                index = matches[0][1]
                if any(new_ids[rule][index] != old_id for rule, other_index in matches if other_index == index):
                    yield fragment, spans[index], [ids[index] for ids in new_ids]


def format_anchor(anchor_id: str) -> str:
    return f'<a id="{anchor_id}"></a>'


def _index_ids(titles: Sequence[str], slugify: Callable[[str], str], separator: str) -> dict[str, int]:
    """Return the index of each of `titles` by its unique id, in their order."""
    indexes: dict[str, int] = {}
    duplicate_counts: Counter[str] = Counter()
    for index, title in enumerate(titles):
        heading_id = slug = slugify(title.strip().lower())
        while heading_id in indexes:
            duplicate_counts[slug] += 1
            heading_id = f"{slug}{separator}{duplicate_counts[slug]}"
        indexes[heading_id] = index
    return indexes


def _get_title(items: Sequence[Item]) -> str:
    """Return the text of `items` from which a generator derives an id."""
    pieces = []
    for item in items:
        if isinstance(item, Run):
            pieces.append(item.text.replace("\n", " "))
        elif isinstance(item, Span):
            pieces.append("" if item.label == "picture" else _get_title(item.items))
        elif item.label in ("code", "emoji", "math"):
            pieces.append(_CODE_DELIMITER.sub("", item.data))
    return "".join(pieces)
