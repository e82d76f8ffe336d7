"""The text units of a Markdown file, keyed by the index of their block token."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from markdown_it.token import Token
from markdown_it.utils import EnvType

from app.formats.monolingual.appearance import make_fixed_content
from app.formats.monolingual.front_matter import read_front_matter
from app.formats.monolingual.html_fragment import HtmlFragment, HtmlSyntax
from app.formats.monolingual.html_structure import BlockTracker
from app.formats.monolingual.html_tokens import IMPLIED_END_TAGS
from app.formats.monolingual.inline_content import InlineContent, Item
from app.formats.monolingual.markdown.anchors import HeadingLinks, format_anchor
from app.formats.monolingual.markdown.inline_reading import DEFINITION_TITLE, InlineReader, list_title_units
from app.formats.monolingual.markdown.inline_rules import ATTRIBUTES
from app.formats.monolingual.markdown.inline_writing import prepare_markdown
from app.formats.monolingual.markdown.parsers import Dialect, get_block_parser, mask_destinations
from app.formats.monolingual.markup import number_nested_units
from app.formats.monolingual.spliced_text import SplicedText
from app.formats.monolingual.templates import list_parameter_units, unmask_templates
from app.formats.monolingual.text_units import Document, TextUnit
from app.formats.structure import BlockKind, Structure
from app.formats.textfile import TextFile
from tm.decoding import LINE_END
from tm.errors import InputError
from tm.limits import MAX_NESTING_DEPTH, MAX_TEXT_MARKUP_ITEMS, check_item_count
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair

_VERSION_1_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w#\"'-]).*?\n(?:\1|\.\.\.)[ \t]*(?=\n|\Z)", re.S)
# Task boxes, footnote labels and alerts are syntax of common extensions.
_PREFIX = re.compile(r"(\[[ xX]\](?=\s)|\[\^[^\]\s]+\]:|\[![A-Z]+\])\s*")
_HEADING_ID = re.compile(rf"(?:(?<=\s){ATTRIBUTES}|\\?\{{#[^\s{{}}]++\}}|\{{/\* *#[^\s*]++ *\*/\}})\Z")
_MYST_SYNTAX = re.compile(r"^ *(?:```++|:::++)\{[a-z][\w:-]{2,}+\}|^\([^\s()]++\)=$|\{[a-z][\w:-]*+\}`", re.MULTILINE)
_FILE_NAME = re.compile(r"(?=\S*[./\\_])\S+|[A-Z][a-z]+file")
_CODE_TOKENS = frozenset({"fence", "code_block", "math_block", "math_block_label", "amsmath"})


def open_document(data: bytes, _: LanguagePair, options: ReadOptions) -> Document:
    document = _MarkdownFile(TextFile(data, options.encoding), has_extensions=options.reader_version > 1)
    return Document(document.iter_units(), document.save)


def keep_heading_ids(original: bytes, data: bytes, options: ReadOptions, fragments: Iterable[str]) -> bytes:
    """Return `data`, the translation of `original`, with an anchor for each heading id in `fragments` that it lost."""
    files = [TextFile(content, options.encoding) for content in (original, data)]
    before, after = (_MarkdownFile(file, options.reader_version > 1).read_headings() for file in files)
    anchors: defaultdict[int, str] = defaultdict(str)
    for offset, fragment in after.find_lost_ids(before, fragments):
        anchors[offset] += format_anchor(fragment)
    for offset, markup in anchors.items():
        files[1].splice(offset, offset, markup)
    return files[1].to_bytes() if anchors else data


class _MarkdownFile:
    def __init__(self, file: TextFile, has_extensions: bool) -> None:
        check_item_count(max(map(file.text.count, "\r\n")), MAX_TEXT_MARKUP_ITEMS, "Markdown lines")
        self._file, self._line_starts = file, [*file.line_starts, len(file.text)]
        text = LINE_END.sub("\n", file.text)
        if has_extensions:
            end, self._front_matter_units = read_front_matter(file)
            front_matter = LINE_END.sub("\n", file.text[:end])
        else:
            self._front_matter_units = []
            front_matter = match[0] if (match := _VERSION_1_FRONT_MATTER.match(text)) else ""
        text = "\n" * front_matter.count("\n") + text[len(front_matter) :]
        self._dialect = Dialect(has_extensions, is_myst=has_extensions and bool(_MYST_SYNTAX.search(text)))
        self._text = mask_destinations(text, self._dialect)  # What the parser's offsets refer to.
        self._text_line_starts = [0, *[match.end() for match in re.finditer("\n", text)]]
        self._references: EnvType = {}
        self._pending: dict[tuple[int, int], Callable[[], str]] = {}  # By range in the file.
        self._pages: list[HtmlFragment] = []
        self._heading_links = HeadingLinks(file.text)
        # The names of the open HTML element with `translate="no"`, and of its open descendants of that name.
        self._protected_tags: list[str] = []

    def iter_units(self) -> Iterator[TextUnit]:
        yield from self._front_matter_units
        tokens = self._parse_blocks()
        cursor, blocks, footnote = 0, BlockTracker(), None
        for number, token in enumerate(tokens):
            if token.type.startswith("footnote_reference"):
                footnote = Structure(BlockKind.FOOTNOTE, name=token.meta["label"]) if token.nesting > 0 else None
            elif token.nesting > 0:
                blocks.open_tag(token.tag, token.attrs)
            elif token.nesting < 0:
                blocks.close_tag(token.tag)
            if not token.map:
                continue
            start, end = self._get_line_range(token.map)
            if token.type == "html_block":
                yield from self._iter_html_units(number, token, start, end)
            elif self._protected_tags:
                self._add_protected_links(token, start, end)
            elif token.type in _CODE_TOKENS:
                yield from self._iter_code_units(number, token, start)
            elif token.type == "marker":
                yield from self._iter_marker_units(number, token)
            elif token.type == "definition" and token.meta["title"]:
                definition = SplicedText(self._file.text[start:end])
                title = DEFINITION_TITLE.search(definition.text)
                units = list_title_units(definition, *title.span()) if title else []
                yield from self._bind_units(str(number), units, start, definition)
            elif token.type == "inline" and token.content:
                block = tokens[number - 1].tag
                content = unmask_templates(token.content) if self._dialect.has_extensions else token.content
                raw_content = content.replace("|", "\\|") if block in ("td", "th") else content
                start, cursor = self._locate_content(raw_content, max(start, cursor), end, block)
                structure = footnote or blocks.take_structure()
                if block == "p" and (prefix := _PREFIX.match(content)):
                    if prefix[1].startswith("[^"):
                        structure = Structure(BlockKind.FOOTNOTE, name=prefix[1][2:-2])
                    content = content[prefix.end() :]
                    start = self._locate_content(content, start + len(prefix[1]), end, "")[0]
                end = cursor - len(content) + len(content := self._strip_heading_id(content, block))
                attributes = self._file.text[end:cursor]
                yield from self._iter_text_units(str(number), content, start, end, block, structure, attributes)

    def read_headings(self) -> HeadingLinks:
        for _ in self.iter_units():
            pass
        return self._heading_links

    def save(self, languages: LanguagePair) -> bytes:
        for page in self._pages:
            page.set_languages(languages)
        for definition in self._references.get("references", {}).values():
            self._heading_links.add_definition(*self._get_line_range(definition["map"]))
        replacements = {span: render() for span, render in self._pending.items()}
        self._heading_links.update_links(replacements)
        for (start, end), text in replacements.items():
            self._file.splice(start, end, text)
        return self._file.to_bytes()

    def _add_protected_links(self, token: Token, start: int, end: int) -> None:
        """Let the links of a block with `translate="no"` follow their headings."""
        if token.type == "inline":
            self._heading_links.add_markdown(start, end)

    def _strip_heading_id(self, content: str, block: str) -> str:
        suffix = _HEADING_ID.search(content) if block[0] == "h" and self._dialect.has_extensions else None
        return content[: suffix.start()].rstrip() if suffix else content

    def _get_line_range(self, lines: Sequence[int]) -> tuple[int, int]:
        """Return the start and end offsets in the file of a token's `map`."""
        last_line = len(self._line_starts) - 1
        first, stop = min(lines[0], last_line), min(max(lines[1], lines[0] + 1), last_line)
        return self._line_starts[first], self._line_starts[stop]

    def _parse_blocks(self) -> list[Token]:
        tokens = get_block_parser(self._dialect).parse(self._text, self._references)
        if self._dialect.has_extensions and any(map(_is_mdx_token, tokens)):
            self._dialect, self._references = replace(self._dialect, is_mdx=True), {}
            tokens = get_block_parser(self._dialect).parse(self._text, self._references)
        # The parser silently drops text nested deeper than `maxNesting`.
        if nested_lines := next((t.map for t in tokens if t.level > MAX_NESTING_DEPTH and t.map), None):
            cause = f"quotations or lists are nested deeper than the limit of {MAX_NESTING_DEPTH} levels"
            raise InputError(cause, nested_lines[0] + 1)
        return tokens

    def _iter_text_units(
        self, key: str, content: str, start: int, end: int, block: str, structure: Structure, attributes: str = ""
    ) -> Iterator[TextUnit]:
        """Yield the unit of the inline Markdown `content` at `start:end`, then those nested in its tags."""
        reader, line = InlineReader(content, self._dialect, self._references), self._file.get_line_number(start)
        is_prepared = False
        self._heading_links.add_markdown(start, end)
        if block[0] == "h":
            self._heading_links.add_heading(start, end, reader.items, attributes)

        def write_items(items: list[Item], _: LanguagePair) -> None:
            nonlocal is_prepared
            serialise, is_prepared = prepare_markdown(items, block, self._dialect, self._references), True
            margin = self._file.text[self._line_starts[line - 1] : start]
            newline = self._file.newline + re.sub(r"[^>\s]", " ", margin)
            self._pending[start, end] = lambda: serialise().replace("\n", newline)
            self._heading_links.set_target(start, end, items)

        def write_nested(unit: TextUnit, items: list[Item], languages: LanguagePair) -> None:
            if not is_prepared:  # The paragraph has no target, so its source is written around the changed tag.
                write_items(reader.items, languages)
            unit.write(items, languages)

        yield TextUnit(key, InlineContent(reader.items, has_movable_tags=True), write_items, (), line, structure)
        for unit in number_nested_units(key, reader.nested_units):
            nested_structure = replace(unit.structure, cells=structure.cells)
            yield replace(unit, write=partial(write_nested, unit), line=line, structure=nested_structure)

    def _iter_code_units(self, number: int, token: Token, start: int) -> Iterator[TextUnit]:
        """Yield a fence's `title="…"` unless it is a file name, and the code for display."""
        if self._dialect.has_extensions and '="' in token.info:
            fence = SplicedText(self._file.text[start : self._line_starts[self._file.get_line_number(start)]])
            for unit in self._bind_units(str(number), list_parameter_units(fence), start, fence):
                yield replace(unit, is_offered=not _FILE_NAME.fullmatch(unit.content.source.plain))
        code, structure = make_fixed_content("text", text=token.content), Structure(BlockKind.CODE)
        yield TextUnit(str(number), code, lambda items, languages: None, structure=structure)

    def _iter_marker_units(self, number: int, token: Token) -> Iterator[TextUnit]:
        for index, offsets in enumerate(token.meta["titles"]):
            start, end = map(self._to_file_offset, offsets)
            title, structure = self._file.text[start:end], Structure(BlockKind.CAPTION)
            yield from self._iter_text_units(f"{number}.{index}", title, start, end, "title", structure)
        if token.meta["parameters"]:
            start, end = map(self._to_file_offset, token.meta["parameters"])
            tag = SplicedText(self._file.text[start:end])
            yield from self._bind_units(str(number), list_parameter_units(tag), start, tag)

    def _bind_units(self, key: str, units: Iterable[TextUnit], start: int, text: SplicedText) -> Iterator[TextUnit]:
        """Yield `units`, which write to `text`, so that they also write it to the file at `start`."""
        on_write = partial(self._pending.setdefault, (start, start + len(text.text)), partial(str, text))
        for unit in number_nested_units(key, units):
            yield replace(unit.with_callback(on_write), line=self._file.get_line_number(start))

    def _iter_html_units(self, number: int, token: Token, start: int, end: int) -> Iterator[TextUnit]:
        tag_start = self._file.text.index("<", start)
        margin, source = self._file.text[start:tag_start], self._file.text[tag_start:end]
        newline = self._file.newline + re.sub(r"[^>\s]", " ", margin)
        is_quoted = ">" in margin
        if is_quoted and not self._dialect.has_extensions:
            return
        if is_quoted:  # The quotation markers are removed for parsing and restored on writing.
            end = tag_start + len(source := source.rstrip())
            source = re.sub(rf"(?:\r*\n|\r)(?:[ \t]*>){{0,{margin.count('>')}}} ?", "\n", source)
        syntax = HtmlSyntax(
            not self._dialect.has_extensions,
            "\n" if is_quoted else newline,
            "is_jsx" in token.meta,
            is_markdown_block=True,
        )
        page = HtmlFragment(source, syntax, lambda offset: self._file.get_line_number(tag_start + offset), str(start))
        self._heading_links.add_html(tag_start, end)
        was_protected = bool(self._protected_tags)
        self._track_protected_tags(page)

        def save_page() -> None:
            if (tag_start, end) not in self._pending:
                self._pages.append(page)
                self._pending[tag_start, end] = lambda: str(page).replace("\n", newline) if is_quoted else str(page)

        for unit in () if was_protected else page.iter_units():
            yield replace(unit.with_callback(save_page), key=f"{number}/{unit.key}")

    def _track_protected_tags(self, page: HtmlFragment) -> None:
        """Follow an element with `translate="no"` across the blank lines that end an HTML block."""
        names = self._protected_tags
        for tag in page.tokens if self._dialect.has_extensions else ():
            if tag.kind == "close" and names[-1:] == [tag.name]:
                names.pop()
            elif tag.kind == "open" and tag.name not in (*IMPLIED_END_TAGS, "html", "body"):  # noqa: SIM102
                if names[-1] == tag.name if names else tag.translate_mode is False:
                    names.append(tag.name)

    def _to_file_offset(self, offset: int) -> int:
        line = bisect_right(self._text_line_starts, offset) - 1
        return self._line_starts[line] + offset - self._text_line_starts[line]

    def _locate_content(self, content: str, start: int, end: int, block: str) -> tuple[int, int]:
        """Return the start and end offsets of `content` in the file, excluding block markers."""
        text, first_offset = self._file.text, None
        for line in filter(None, map(str.strip, content.split("\n"))):
            # Search backwards: text may equal a list marker.
            if first_offset is None and block == "p":
                offset = text.rfind(line, start, self._line_starts[self._file.get_line_number(start)])
            else:
                offset = text.find(line, start, end)
            if offset < 0:
                raise InputError(
                    "a text block cannot be located in the Markdown source, so it cannot be exported",
                    self._file.get_line_number(start),
                )
            first_offset, start = (offset if first_offset is None else first_offset, offset + len(line))
        return start if first_offset is None else first_offset, start


def _is_mdx_token(token: Token) -> bool:
    is_component = token.type == "html_block" and re.search(r"^\s*</[A-Z][a-z]", token.content, re.MULTILINE)
    return token.type == "module" or bool(is_component)
