"""Running CRITT's scripts on a Translog-II export, and comparing their tables with Caesura's cell by cell."""

import os
import shutil
import subprocess
from collections import Counter

from app.research.gaze.fixation_rule import FixationRule
from app.research.tprdb.parameters import TprdbParameters
from app.research.words.deletion_rule import DeletionRule
from tests.benchmarks.report import print_row
from tests.benchmarks.tprdb_data import format_share, is_equal, read_table

SCRIPTS_PARAMETERS = TprdbParameters(deletions=DeletionRule.TPRDB, fixations=FixationRule.TPRDB)

_TABLE_NAMES = ("st", "tt", "ag", "sg", "ss", "kd", "pu", "au")
_KEY_COLUMNS = {"Id", "Study", "Task", "Part"}
_CROSS_COLUMNS = [
    "AltC",
    "ProbC",
    "HCross",
    "AltSTC",
    "ProbSTC",
    "HSTC",
    "CrossS",
    "CrossT",
    "CrossSMean",
    "ICseg",
    "ISTCseg",
    "HTot",
    "HTotN",
]
_ENTROPY_COLUMNS = ["AltT", "CountT", "ProbT", "HTra", "AltS", "ProbS", "HSgrp"]


def run_scripts(scripts_directory, directory, export_directory):
    """Return the directory of the scripts' tables."""
    study_directory = directory / "critt" / "user" / "study"
    for name in ("Translog-II", "Alignment"):
        shutil.copytree(export_directory, study_directory / name)
    command = ["perl", "StudyAnalysis.pl", "-x", os.devnull, "-T", directory / "critt", "-U", "user", "-S", "study"]
    subprocess.run([*command, "-C", "tables"], cwd=scripts_directory, capture_output=True, check=True)
    return study_directory / "Tables"


def explain_difference(table, column, actual, expected):
    """Return the difference in docs/tprdb.md that accounts for an unequal cell, or None."""
    group_size = int(actual.get("SGnbr" if table == "st" else "TGnbr", 0))
    conditions = {
        "double quote": column.startswith(("Edit", "Char", "Border"))
        and '"' in actual.get(column if column != "Border" else "Char"),
        "automatic change": column == "Type" and actual["Type"] == f"A{expected['Type'][1:]}",
        "leading tag": column == "Cur" and table != "kd" and int(actual["Cur"]) == int(expected["Cur"]) + 1,
        "Cross in a group": column in _CROSS_COLUMNS or (column == "Cross" and table != "ag" and group_size > 1),
        "entropy in a group": table == "tt" and column in _ENTROPY_COLUMNS and int(actual["SGnbr"]) > 1,
        "revision in a group": table == "st" and column in ("Runit", "TimeR", "DurR", "EditR") and group_size > 1,
        "unlinked token": (table == "ag" and actual["SGnbr"] == "0" and expected[column] in ("0", "---"))
        or (table == "pu" and column == "SGnbr" and int(expected["SGnbr"]) == int(actual["SGnbr"]) + 1),
        "left empty": (table, column) in (("sg", "LenMT"), ("ss", "STseg"), ("ss", "TTseg")),
        "first key of an AU": table == "au" and column not in ("Time", "Dur", "Type", "Phase", "Gram5"),
        "orientation": table == "au" and column == "Phase" and (actual["Phase"], expected["Phase"]) == ("O", "D"),
        "AU with gaze": table == "au" and actual["has_gaze"],
    }
    return next((reason for reason, applies in conditions.items() if applies), None)


def print_comparison(actual_directory, expected_directory):
    for table in _TABLE_NAMES:
        counts, reasons, unexplained = Counter(), Counter(), Counter()
        for path in sorted(actual_directory.glob(f"*.{table}")):
            actual_rows, expected_rows = read_table(path), read_table(expected_directory / path.name)
            has_gaze = table == "au" and any(row["Type"] not in "48" for row in actual_rows)
            if len(actual_rows) != len(expected_rows) + (table == "au") and not has_gaze:  # They omit the last AU.
                unexplained["row count"] += 1
            if table == "au":
                rows_by_time = {row["Time"]: row for row in actual_rows}
                actual_rows = [rows_by_time.get(row["Time"], actual_rows[0]) for row in expected_rows]
            for actual, expected in zip(actual_rows, expected_rows, strict=False):
                for column in (actual.keys() & expected.keys()) - _KEY_COLUMNS:
                    counts[column] += 1
                    if not is_equal(actual[column], expected[column]):
                        reason = explain_difference(table, column, actual | {"has_gaze": has_gaze}, expected)
                        (reasons if reason else unexplained)[reason or column] += 1
        equal_count = counts.total() - reasons.total() - unexplained.total()
        title = f"{table.upper()}: equal cells in {len(counts)} columns"
        print_row(
            title, format_share(equal_count, counts.total()), f"listed: {dict(reasons)}", f"other: {dict(unexplained)}"
        )
