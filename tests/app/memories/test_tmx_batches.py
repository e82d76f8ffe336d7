"""Tests of parsing a TMX file in shards. The producers run in this process, and are compared with `TmxReader`."""

from contextlib import closing

import pytest

from app.memories import tmx_batches
from tests.tm.exchange.test_tmx import make_tmx, make_tu
from tm.errors import InputError
from tm.exchange import tmx, tmx_shards

UNITS = [make_tu(f"Größe {number}\n", "" if number % 7 == 0 else "Ziel") for number in range(120)]


@pytest.fixture(autouse=True)
def use_small_shards(monkeypatch):
    monkeypatch.setattr(tmx_batches, "open_producer", lambda generate_items: closing(generate_items()))
    monkeypatch.setattr(tmx_batches, "_MIN_PARALLEL_BYTES", 0)
    for module in (tmx, tmx_shards):
        monkeypatch.setattr(module, "BATCH_BYTES", 1000)
        monkeypatch.setattr(module, "BLOCK_BYTES", 250)


def read_file(path, worker_count, monkeypatch):
    monkeypatch.setattr(tmx_batches, "count_available_workers", lambda: worker_count)
    with tmx_batches.open_batches(path, path.stat().st_size) as iterator:
        batches = list(iterator)
    offsets = [batch.bytes_read for batch in batches]
    assert offsets == sorted(offsets)
    return [*batch.units for batch in batches], [*batch.skipped for batch in batches], batches[-1].header


def insert_in_middle(content):
    return make_tmx(*UNITS[:60], content, *UNITS[60:])


@pytest.mark.parametrize("worker_count", [1, 3])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_shards_give_the_same_units_and_lines(tmp_path, monkeypatch, worker_count, encoding, newline):
    path = tmp_path / "in.tmx"
    content = '\ufeff<!DOCTYPE tmx [<!ENTITY name "Caesura">]>' + insert_in_middle(make_tu("&name;"))
    path.write_text(content.replace("<tmx ", '<tmx xmlns="urn:tmx" '), encoding, newline=newline)
    expected = read_file(path, 0, monkeypatch)
    monkeypatch.setattr(tmx_batches, "TmxReader", None)  # Fails if the file is read in one piece.
    assert read_file(path, worker_count, monkeypatch) == expected
    assert (len(expected[0]), len(expected[1])) == (103, 18)


@pytest.mark.parametrize("worker_count", [1, 3])
@pytest.mark.parametrize(
    ("content", "unit_count"),
    [
        pytest.param(insert_in_middle(f"<!--{make_tu() * 40}-->"), 102, id="comment"),
        pytest.param(insert_in_middle(f"<?data {make_tu() * 40}?>"), 102, id="processing instruction"),
        pytest.param(insert_in_middle(make_tu(f"<![CDATA[{make_tu() * 40}]]>")), 103, id="CDATA"),
        pytest.param(insert_in_middle(f"<group>{make_tu() * 40}</group>"), 142, id="group"),
        pytest.param(insert_in_middle(f'</body><body xmlns="urn:other">{make_tu()}'), 103, id="second body"),
        pytest.param(insert_in_middle(make_tu("long " * 1000)), 103, id="long unit"),
        pytest.param(make_tmx(*UNITS).replace("</tu>", "</tu >"), 102, id="no cut"),
        pytest.param(make_tmx(*UNITS) + f"<!--{make_tu() * 40}-->", 102, id="comment after the root"),
    ],
)
def test_invalid_cut_neither_loses_nor_repeats_units(tmp_path, monkeypatch, worker_count, content, unit_count):
    path = tmp_path / "in.tmx"
    path.write_text(content, "utf-8")
    actual = read_file(path, worker_count, monkeypatch)
    assert actual == read_file(path, 0, monkeypatch)
    assert len(actual[0]) == unit_count


@pytest.mark.parametrize("padding", [0, 1000])  # Moves the error to the other producer.
@pytest.mark.parametrize("invalid_xml", [make_tu("a & b"), make_tu("&nbsp;"), "<x:y/>", "<tu>", "</body></tmx>"])
def test_errors_equal_those_of_one_process(tmp_path, monkeypatch, padding, invalid_xml):
    path = tmp_path / "in.tmx"
    path.write_text(insert_in_middle(" " * padding + invalid_xml), "utf-8")
    messages = []
    for worker_count in (0, 1):
        with pytest.raises(InputError, match="not well-formed") as error:
            read_file(path, worker_count, monkeypatch)
        messages.append(str(error.value))
    assert messages[0] == messages[1]
