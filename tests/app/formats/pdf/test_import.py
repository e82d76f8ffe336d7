import hashlib
import struct

import pytest

from app.formats.registry import get_format
from tests.app.formats.pdf.pdf_files import build_pdf, draw_line, draw_lines, draw_picture
from tests.app.formats.samples import SAMPLES
from tm.errors import InputError
from tm.text.languages import LanguagePair

LANGUAGES = ("--source-lang", "en", "--target-lang", "de")
TEXT_PAGE = draw_line(72, 200, "Open the valve.")
# The padding string of the standard security handler (ISO 32000-1, 7.6.3.3).
PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")


def encrypt_rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    output, j = [], 0
    for i, byte in enumerate(data, 1):
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        output.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(output)


def build_encrypted_pdf(password, permissions):
    key = hashlib.md5((password + PADDING)[:32] + bytes(32) + struct.pack("<i", permissions) + b"id").digest()[:5]
    entries = f"/Filter /Standard /V 1 /R 2 /P {permissions} /O <{'00' * 32}> /U <{encrypt_rc4(key, PADDING).hex()}>"
    return build_pdf(TEXT_PAGE, trailer=f"/ID [(id) (id)] /Encrypt << {entries} >>")


def read_texts(path, format_name="docx"):
    return [passage.source.plain for passage in get_format(format_name).read(path.read_bytes(), LanguagePair("", ""))]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (build_pdf(draw_picture()), "it is a scan or a picture, with no text layer; run OCR"),
        (build_pdf(*[draw_picture() + draw_line(72, 830, "Scanned copy")] * 2), "it is a scan"),
        (build_encrypted_pdf(b"secret", -4), "it is encrypted; save a copy without a password"),
        (build_encrypted_pdf(b"", -20), "its permissions forbid copying text"),
        (build_pdf(draw_line(72, 200, ("U", "aaa")), unicode_map={"a": "\ue001"}), "its fonts do not map to Unicode"),
        (build_pdf(TEXT_PAGE)[:200], "it is not a PDF file, or it is damaged"),
        (b"", "it is not a PDF file"),
        (SAMPLES["docx"], "it is not a PDF file"),
    ],
    ids=["scan", "stamped-scan", "password", "no-copying", "unmapped", "truncated", "empty", "renamed"],
)
def test_unreadable_file_is_refused_with_the_reason(data, message):
    with pytest.raises(InputError, match=f"(?i){message}"):
        get_format("pdf").prepare_original(data)


def test_import_names_the_scanned_pages_of_a_mixed_file(cli, tmp_path):
    (tmp_path / "a.pdf").write_bytes(build_pdf(TEXT_PAGE, draw_picture(), ""))
    assert "a.pdf: no text layer on 1 page (2)" in cli("import", tmp_path / "a.pdf", *LANGUAGES).stderr


def test_stored_document_never_needs_the_converter_again(cli, tmp_path, monkeypatch):
    path = tmp_path / "a.pdf"
    path.write_bytes(build_pdf(TEXT_PAGE))
    cli("import", path, "--project", "p", *LANGUAGES)
    monkeypatch.setattr("app.formats.pdf.conversion.read_pages", lambda _: pytest.fail("The PDF was read again."))
    assert "already in project" in cli("import", path, "--project", "p", *LANGUAGES).stdout
    cli("update", "p", path)
    cli("pretranslate", "p", "--pseudo")
    cli("export", "p", "--out", tmp_path / "out")
    assert read_texts(tmp_path / "out" / "a.docx") == ["⟦Open the valve.⟧"]


def test_new_version_is_converted_and_keeps_translations(cli, tmp_path):
    path = tmp_path / "a.pdf"
    path.write_bytes(build_pdf(TEXT_PAGE))
    cli("import", path, "--project", "p", *LANGUAGES)
    cli("pretranslate", "p", "--pseudo")
    path.write_bytes(build_pdf(draw_line(72, 100, "Wait here.") + TEXT_PAGE))
    cli("update", "p", path)
    cli("export", "p", "--out", tmp_path / "out")
    assert read_texts(tmp_path / "out" / "a.docx") == ["Wait here.", "⟦Open the valve.⟧"]


def test_pdf_beside_a_word_file_of_the_same_name_keeps_its_suffix(cli, tmp_path):
    (tmp_path / "a.pdf").write_bytes(build_pdf(TEXT_PAGE))
    (tmp_path / "a.docx").write_bytes(SAMPLES["docx"])
    cli("import", tmp_path / "a.pdf", tmp_path / "a.docx", "--project", "p", *LANGUAGES)
    cli("export", "p", "--out", tmp_path / "out")
    assert (tmp_path / "out" / "a.docx").read_bytes() == SAMPLES["docx"]
    assert read_texts(tmp_path / "out" / "a.pdf.docx") == ["Open the valve."]


def test_pdfs_are_aligned_by_rebuilt_sentences(cli, tmp_path):
    source_lines = "Open the red valve on the left side of the pump very", "slowly. Wait for 25 seconds."
    target_lines = "Öffnen Sie das rote Ventil links an der Pumpe sehr lang-", "sam. Warten Sie 25 Sekunden."
    (tmp_path / "en.pdf").write_bytes(build_pdf(draw_lines(72, 200, *source_lines)))
    (tmp_path / "de.pdf").write_bytes(build_pdf(draw_lines(72, 200, *target_lines)))
    links = cli.json("align", "documents", tmp_path / "en.pdf", tmp_path / "de.pdf", *LANGUAGES)
    assert [(link["source"], link["target"]) for link in links] == [
        (
            "Open the red valve on the left side of the pump very slowly.",
            "Öffnen Sie das rote Ventil links an der Pumpe sehr langsam.",
        ),
        ("Wait for 25 seconds.", "Warten Sie 25 Sekunden."),
    ]


def test_update_and_alignment_name_the_scanned_pages(cli, tmp_path):
    complete_path, mixed_path = tmp_path / "a.pdf", tmp_path / "b.pdf"
    complete_path.write_bytes(build_pdf(TEXT_PAGE))
    mixed_path.write_bytes(build_pdf(TEXT_PAGE, draw_picture()))
    cli("import", complete_path, "--project", "p", *LANGUAGES)
    assert "no text layer on 1 page (2)" in cli("update", "p", mixed_path).stdout
    (record,) = cli.json("update", "p", complete_path)
    assert record["warnings"] == []
    (record,) = cli.json("update", "p", mixed_path)
    assert "no text layer on 1 page (2)" in record["warnings"][0]
    result = cli("align", "documents", complete_path, mixed_path, *LANGUAGES)
    assert "b.pdf: no text layer on 1 page (2)" in result.stderr


def test_scan_in_an_omegat_project_is_skipped(cli, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "scan.pdf").write_bytes(build_pdf(draw_picture()))
    (tmp_path / "source" / "text.pdf").write_bytes(build_pdf(TEXT_PAGE))
    (tmp_path / "omegat.project").write_text("<omegat><project/></omegat>")
    result = cli("import", tmp_path / "omegat.project", *LANGUAGES)
    assert "scan.pdf was not imported: it is a scan" in result.stderr
    assert "text.pdf: 1 segment added" in result.stdout
