from typing import Annotated

import pytest
from msgspec import Meta, field

from tm.errors import InputError
from tm.schemas import ClosedSchema, decode_json


class Row(ClosedSchema, frozen=True):
    word_count: Annotated[int, Meta(ge=0, le=9)] = field(name="words")


def decode_rows(data):
    return decode_json(data, dict[int, list[Row]], "member a.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_field_is_read_from_its_declared_key(encoding):
    assert decode_rows('{"7": [{"words": 3}]}'.encode(encoding)) == {7: [Row(word_count=3)]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"1": [{}]}', "entry 1 of an entry of member a.json has no field “words”"),
        (b'{"1": [{"words": 1}, {"words": 10}]}', "“words” of entry 2 .* must be a whole number from 0 to 9"),
        (b'{"1": [{"wrds": 1}]}', ".* has the unknown field “wrds”; did you mean “words”"),
        (b'{"1": [{"x": 1}]}', ".* has the unknown field “x”; expected one of words"),
        (b'{"x": []}', "member a.json is invalid"),
        (b"[]", "member a.json must be a table"),
        (b"\xff", "member a.json is not valid JSON"),
        pytest.param(b"[" * 100_000, "member a.json is not valid JSON", id="deep"),
    ],
)
def test_error_names_member_and_field(data, cause):
    with pytest.raises(InputError, match=f"It is damaged: {cause}"):
        decode_rows(data)
