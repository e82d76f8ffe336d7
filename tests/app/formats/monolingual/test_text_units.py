"""Tests of the text units that the monolingual formats share."""

from dataclasses import fields, replace

from app.formats.monolingual.text_units import TextUnit


def test_copy_with_another_writer_keeps_every_other_field():
    unit = TextUnit(*[field.name for field in fields(TextUnit)])
    assert unit.with_writer("new key", print) == replace(unit, key="new key", write=print)
