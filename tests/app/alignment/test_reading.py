import json

import pytest

from app.alignment.known_translations import load_known_translations
from app.alignment.reading import order_by_keys, read_sentences
from app.alignment.sentences import align_sentences
from tests.app.alignment.bitexts import create_sentences
from tm.errors import InputError
from tm.text.languages import LanguagePair

LANGUAGES = LanguagePair("en", "de")
CATALOGUE = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: de\\n"

msgid "Open"
msgstr "Öffnen"

msgid "Close"
msgstr ""
"""


def write_file(directory, name, text, encoding="utf-8"):
    (directory / name).write_bytes(text.encode(encoding))
    return directory / name


def test_html_sentences_keep_their_paragraph_role_and_tags(tmp_path):
    path = write_file(tmp_path, "a.html", "<h1>Setup</h1><p>Press <b>OK</b> now. Then wait.</p>")
    assert [(str(s.text), s.paragraph, s.role) for s in read_sentences(path, "en")] == [
        ("Setup", 0, "heading"),
        ("Press {1>OK<1} now.", 1, "paragraph"),
        ("Then wait.", 1, "paragraph"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_line_index_is_sentence_index(tmp_path, encoding, newline):
    path = write_file(tmp_path, "a.src", newline.join(["Één. Twee. ", "", "a\u2028b", " ", ""]), encoding)
    assert [s.text.plain for s in read_sentences(path, "nl", one_per_line=True)] == ["Één. Twee.", "", "a\u2028b"]


def test_bilingual_file_gives_the_side_in_the_requested_language(tmp_path):
    path = write_file(tmp_path, "de.po", CATALOGUE)
    source, target = read_sentences(path, "en"), read_sentences(path, "de-AT")
    assert [[s.text.plain for s in side] for side in (source, target)] == [["Open", "Close"], ["Öffnen"]]
    assert source[0].key == target[0].key != source[1].key


def test_keys_link_resource_files_in_any_order(tmp_path):
    english, german = {"ok": "OK", "quit": "Quit", "new": "New", "help": "Help"}, {"help": "Hilfe", "quit": "Ende"}
    source = read_sentences(write_file(tmp_path, "en.json", json.dumps(english)), "en")
    target = read_sentences(write_file(tmp_path, "de.json", json.dumps(german | {"old": "Alt", "ok": "Gut"})), "de")
    target = [target[index] for index in order_by_keys(source, target)]
    links = [link for link in align_sentences(source, target, LANGUAGES) if link.source_indices and link.target_indices]
    pairs = [(source[link.source_indices[0]].text.plain, target[link.target_indices[0]].text.plain) for link in links]
    assert pairs == [("OK", "Gut"), ("Quit", "Ende"), ("Help", "Hilfe")]


@pytest.mark.parametrize(
    ("name", "text", "message"), [("a.txt", " \n", "a.txt: it has no text in en"), ("a.bin", "x", "a.bin: .*bin files")]
)
def test_unusable_file_is_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_sentences(write_file(tmp_path, name, text), "en")


def test_known_translations_come_only_from_the_named_memory(cli, store, tmp_path):
    for name, source, target in (("ours", "Open", "Öffnen"), ("theirs", "Close", "Schließen")):
        variants = f'<tuv xml:lang="de-DE"><seg>{target}</seg></tuv><tuv xml:lang="en"><seg>{source}</seg></tuv>'
        tmx = f'<tmx version="1.4"><header srclang="de-DE"/><body><tu>{variants}</tu></body></tmx>'
        cli("import", write_file(tmp_path, f"{name}.tmx", tmx), "--memory", name)
    known = load_known_translations(store, ["ours", "new"], LANGUAGES, create_sentences(["Close"]))
    assert known.units == [("Open", "Öffnen")]
