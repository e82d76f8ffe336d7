"""Tests that links within and between Markdown files reach their headings after translation."""

import pytest

from app.formats.monolingual.markdown.document import keep_heading_ids
from tests.app.formats.round_trip import RoundTrip
from tests.projects import write_tmx_file
from tm.records.project import ReadOptions

TARGETS = {
    "Setup": "Einrichtung", "Overview": "Überblick", "Install": "Setup", "See {1>it<1}.": "Siehe {1>dort<1}.",
    "Run {1} now!": "Jetzt {1} starten!", "Café & bar": "Lokal", "Tip": "Tipp", "Help": "?",
}  # fmt: skip
# Each file with its expected export. Only the sources in `TARGETS` are translated.
SAMPLES = {
    "translated link": ("See [it](#setup).\n\n# Setup\n", "Siehe [dort](#einrichtung).\n\n# Einrichtung\n"),
    "untranslated links": (
        "Setup\n---\n\n> - [a](#setup) and\n>   [b](<#Setup>)\n\n| c |\n|---|\n| [d](#setup) |\n",
        "Einrichtung\n---\n\n> - [a](#einrichtung) and\n>   [b](<#einrichtung>)\n\n| c |\n|---|\n"
        "| [d](#einrichtung) |\n",
    ),
    "definition": ("# Setup\n[a][b]\n\n[b]: #setup\n", "# Einrichtung\n[a][b]\n\n[b]: #einrichtung\n"),
    "html": (
        '# Setup\nGo <a href="#setup">a</a>\n\n<p><a href="#setup">[b](#setup)</a></p>\n',
        '# Einrichtung\nGo <a href="#einrichtung">a</a>\n\n<p><a href="#einrichtung">[b](#setup)</a></p>\n',
    ),
    "code and other files": (
        "# Setup\n`[a](#setup)` [b](c.md#setup) [d](#none)\n\n```\n[e](#setup)\n```\n",
        "# Einrichtung\n`[a](#setup)` [b](c.md#setup) [d](#none)\n\n```\n[e](#setup)\n```\n",
    ),
    "generators disagree": (
        "# Overview\n[a](#overview)\n",
        '# <a id="überblick"></a>Überblick\n[a](#überblick)\n',
    ),
    "no link": ("# Overview\n", "# Überblick\n"),
    "empty id": ("# Help\n[a](#help)\n", '# <a id="help"></a>?\n[a](#help)\n'),
    "code in heading": ("# Run `a` now!\n[b](#run-a-now)\n", "# Jetzt `a` starten!\n[b](#jetzt-a-starten)\n"),
    "other rules": (
        "# Café & bar\n[a](#caf%C3%A9--bar) [b](#cafe-bar)\n",
        "# Lokal\n[a](#lokal) [b](#lokal)\n",
    ),
    "id moves to another heading": (
        "# Install\n# Setup\n[a](#install) [b](#setup)\n",
        "# Setup\n# Einrichtung\n[a](#setup) [b](#einrichtung)\n",
    ),
    "untranslated duplicate": ("# Setup\n# SETUP\n[a](#setup-1)\n", "# Einrichtung\n# SETUP\n[a](#setup)\n"),
    "new duplicate": (
        "# Install\n# SETUP\n[a](#setup)\n",
        '# Setup\n# <a id="setup-1"></a>SETUP\n[a](#setup-1)\n',
    ),
    "explicit anchor": (
        '<a name="setup"></a>\n\n# Setup\n[a](#setup)\n',
        '<a name="setup"></a>\n\n# Einrichtung\n[a](#setup)\n',
    ),
}


def export_file(text, **options):
    document = RoundTrip("a.md", text, split=False, **options)
    return document.export_targets(*map(TARGETS.get, document.sources))


@pytest.mark.parametrize(("reader_version", "newline"), [(1, "\n"), (2, "\n"), (2, "\r\n")])
@pytest.mark.parametrize("name", SAMPLES)
def test_links_follow_their_headings(name, reader_version, newline):
    source, expected = (text.replace("\n", newline) for text in SAMPLES[name])
    assert export_file(source, reader_version=reader_version) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# Setup {#setup}\n[a](#setup)\n", "# Einrichtung {#setup}\n[a](#setup)\n"),
        ("# Setup {.wide}\n[a](#setup)\n", "# Einrichtung {.wide}\n[a](#einrichtung)\n"),
        ('# Setup\n[a]({{< ref "#setup" >}})\n', '# Einrichtung\n[a]({{< ref "#einrichtung" >}})\n'),
        ('# Setup\n[a][b]\n\n[b]: #setup "Tip"\n', '# Einrichtung\n[a][b]\n\n[b]: #einrichtung "Tipp"\n'),
        (
            '# Setup\n<div translate="no">\n\n[a](#setup)\n\n</div>\n',
            '# Einrichtung\n<div translate="no">\n\n[a](#einrichtung)\n\n</div>\n',
        ),
    ],
)
def test_links_in_extension_syntax_follow_their_headings(source, expected):
    assert export_file(source) == expected


@pytest.mark.parametrize(
    ("name", "link", "has_anchor"),
    [
        ("a.md", "[a](guide.md#overview)", True),
        ("a.md", "[a]: <../docs/Guide/index.html#overview>", True),
        ("a.md", "[a](/own-slug#overview) [b]({% link guide.md %}#overview)", True),
        ("a.html", '<p><a href="guide.html#overview">a</a></p>', True),
        (
            "a.md",
            "[a](other.md#overview) [b](https://example.org/guide#overview) [c](#overview) [d](a#overview)",
            False,
        ),
    ],
)
def test_heading_keeps_its_id_if_another_file_links_to_it(cli, tmp_path, name, link, has_anchor):
    (tmp_path / name).write_text(link + "\n")
    (tmp_path / "guide.md").write_text("# Setup\n\n## Overview\n")
    memory = write_tmx_file(tmp_path / "m.tmx", [("Setup", "Einrichtung"), ("Overview", "Überblick")])
    languages = "--source-lang", "en", "--target-lang", "de"
    cli("import", tmp_path / name, tmp_path / "guide.md", memory, "--project", "P", *languages)
    cli("pretranslate", "P")
    cli("export", "P", "--file", "guide.md", "--out", tmp_path / "de")
    anchor = '<a id="overview"></a>' * has_anchor
    assert (tmp_path / "de" / "guide.md").read_text("utf-8") == f"# Einrichtung\n\n## {anchor}Überblick\n"


def test_old_id_is_kept_beside_the_anchor_of_a_link_within_the_file():
    original, data = b"# Overview\n# Help\n", '# <a id="überblick"></a>Überblick\n# <a id="help"></a>?\n'
    output = keep_heading_ids(original, data.encode(), ReadOptions(), ["overview", "help", "none"])
    assert output.decode() == data.replace("# ", '# <a id="overview"></a>', 1)
