import pytest

from app.formats.registry import detect_format
from tm.errors import InputError
from tm.text.languages import LanguagePair


@pytest.mark.parametrize("newline", [b"\n", b"\r"])
@pytest.mark.parametrize("name", ["a.txt", "a.srt", "a.po"])
def test_file_over_the_line_limit_is_refused(name, newline):
    data = newline * 4_000_001
    with pytest.raises(InputError, match="over the limit of 4,000,000 lines"):
        list(detect_format(name, data).read(data, LanguagePair("en", "de")))
