import csv
import io
from random import Random

import pytest

from tm.exchange import tables
from tm.exchange.dictionary_columns import encode_columns, encode_rows, repeat_row, select_rows
from tm.exchange.tables import escape_cell, write_columns, write_table
from tm.records.segment import Origin

CELLS = [None, "", 0, 1, -1, True, False, 0.0, -0.0, 1.0, 1e-7, "1", "=A1", "'", "-", 'a"b', "a,b", "a\tb", "\n", "a\r"]
CELLS += [Origin.MT, "mt", " ü "]


def format_with_csv_module(rows, delimiter):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(map(escape_cell, row) for row in rows)
    return output.getvalue().encode()


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_rows_are_written_as_by_the_csv_module(tmp_path, monkeypatch, delimiter):
    monkeypatch.setattr(tables, "_BLOCK_ROW_COUNT", 4)
    rng, rows = Random(1), []
    for _ in range(300):
        pools = [rng.sample(CELLS, rng.randint(1, 3)) for _ in range(rng.randrange(4))]
        rows += [list(map(rng.choice, pools)) for _ in range(rng.randrange(10))]
    write_table(tmp_path / "table.csv", ["=a", "b,c"], rows, delimiter=delimiter)
    assert (tmp_path / "table.csv").read_bytes() == format_with_csv_module([["=a", "b,c"], *rows], delimiter)


@pytest.mark.parametrize("row_count", [0, 1, 50])
def test_dictionary_columns_are_written_like_their_cells(tmp_path, monkeypatch, row_count):
    monkeypatch.setattr(tables, "_BLOCK_ROW_COUNT", 8)
    keys = Random(2).choices(range(len(CELLS)), k=row_count)
    columns = {
        "number": range(row_count),
        **repeat_row({"constant": "=x", "missing": None}, row_count),
        **encode_columns(keys, lambda distinct: {"key": distinct, "cell": [CELLS[key] for key in distinct]}),
        "plain": [CELLS[-key] for key in keys],
    }
    write_columns(tmp_path / "table.csv", list(columns), [columns.values()])
    rows = [(number, "=x", None, key, CELLS[key], CELLS[-key]) for number, key in enumerate(keys)]
    assert (tmp_path / "table.csv").read_bytes() == format_with_csv_module([columns, *rows], ",")
    assert list(columns["key"][1:]) == [columns["key"][index] for index in range(1, row_count)] == keys[1:]


def test_blocks_are_written_in_order_with_only_their_selected_rows(tmp_path):
    columns = [*encode_rows("abca", lambda key: (key.upper(), ord(key))), range(4), *encode_rows("xxyy", tuple)]
    selections = ([True, False, False, True], [False] * 4, [False, True, False, False])
    write_columns(tmp_path / "table.csv", list("pqrs"), (select_rows(columns, selectors) for selectors in selections))
    assert (tmp_path / "table.csv").read_text().split() == ["p,q,r,s", "A,97,0,x", "A,97,3,y", "B,98,1,x"]
