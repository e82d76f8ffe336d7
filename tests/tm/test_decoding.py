import pytest

from tm.decoding import decode_text
from tm.errors import InputError
from tm.exchange.toml import read_toml
from tm.read_errors import EncodingError

TEXT = "size\r\nGröße €"


@pytest.mark.parametrize(
    ("data", "requested", "expected"),
    [
        (TEXT.encode(), "", "utf-8"),
        (TEXT.encode("utf-8-sig"), "", "utf-8-sig"),
        (TEXT.encode("utf-8-sig"), "cp1252", "utf-8-sig"),
        (TEXT.encode("utf-16"), "", "utf-16"),
        (f"\ufeff{TEXT}".encode("utf-16-be"), "", "utf-16"),
        (TEXT.encode("utf-16-be"), "UTF-16BE", "utf-16-be"),
        (TEXT.encode("utf-32"), "utf-32", "utf-32"),
        (TEXT.encode("cp1252"), "Windows-1252", "cp1252"),
    ],
)
def test_byte_order_mark_overrides_requested_encoding(data, requested, expected):
    assert decode_text(data, requested) == (TEXT, expected)


@pytest.mark.parametrize(
    ("data", "encoding", "line"),
    [
        (b"a\rb\r\nc\xe9", "", 3),
        (b"a\n\x81", "cp1252", 2),
        ("\u010a\na".encode("utf-16") + b"\x00\xd8", "", 2),
        ("файл, file".encode("utf-16-le"), "", 1),
        ("file".encode("utf-32"), "", 1),
    ],
)
def test_decoding_error_names_line_and_option(data, encoding, line):
    with pytest.raises(EncodingError, match=f"line {line}: .*--encoding"):
        decode_text(data, encoding)


@pytest.mark.parametrize("encoding", ["klingon", "hex", "a\0"])
def test_unknown_or_binary_codec_is_rejected(encoding):
    with pytest.raises(InputError, match="is not known"):
        decode_text(b"a", encoding)


def test_toml_error_does_not_offer_an_encoding_option(tmp_path):
    (tmp_path / "a.toml").write_bytes(b'a = 1\nb = "\xe9"')
    with pytest.raises(InputError, match=r"line 2: .* save it as UTF-8 and try again\.$"):
        read_toml(tmp_path / "a.toml")
