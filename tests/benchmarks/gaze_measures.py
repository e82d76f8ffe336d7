"""The gaze measures against published counts, CRITT's scripts and Translog-II's own record of the fixated text.

python -m tests.benchmarks.gaze_measures book GAZE_DATA
python -m tests.benchmarks.gaze_measures scripts GAZE_DATA
python -m tests.benchmarks.gaze_measures held-out GAZE_DATA SCRIPTS_BIN
python -m tests.benchmarks.gaze_measures speed

GAZE_DATA has the logs of the TPR-DB study BML12 in translog/BML12, with the printed counts in book-ch10.tsv, and the
tables that CRITT's scripts make from some of them in tprdb-regenerated/BML12. SCRIPTS_BIN is bin in
github.com/GreenerZ/tprdb-svn.
"""

import lzma
import random
import resource
import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from app.gaze.fixations import load_fixations
from app.research.gaze.fixation_rule import FixationRule
from app.research.gaze.session import SessionGaze
from app.research.gaze_tables.tables import GAZE_LEVELS, GazeTables, build_gaze_table
from app.research.interchange.exporter import export_log
from app.research.interchange.importer import import_logs
from app.research.interchange.options import LogExportOptions, LogFormat
from app.research.log.model import load_log
from app.research.tprdb.tables import TprdbTables
from tests.app.research.gaze.simulation import SimulatedReader
from tests.app.research.recorded_session import SimulatedTranslator, make_project
from tests.benchmarks.report import print_header, print_row
from tests.benchmarks.tprdb_data import format_share, is_equal, read_table
from tests.benchmarks.tprdb_scripts import SCRIPTS_PARAMETERS, run_scripts
from tm.exchange.xml import parse_xml
from tm.records.gaze import Pane
from tm.store.database import Store

_READING_COLUMNS = ("FFTime", "FFDTime", "FFDur", "RPDur", "Regr")
_SOURCE_COLUMNS = ("FixS", "TrtS", "FPDurS")
_TARGET_COLUMNS = ("FixT", "TrtT", "FPDurT")
_PARALLEL_COLUMNS = ("ParFix{}", "ParTrt{}", "ParFix{}1", "ParTrt{}1", "ParFix{}2", "ParTrt{}2", "Pause1Trt{}")
_PATH_COLUMNS = ("Fix{}", "Trt{}", "TurnX{}", "Fix{}meanX", "Fix{}meanY", "Fix{}spanX", "Fix{}spanY", "Fix{}mean")


def import_sessions(store, directory, data_directory, names):
    for name in names:
        for path in (data_directory / "translog" / "BML12").glob(f"{name}.*"):
            data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
            (directory / path.name.removesuffix(".xz")).write_bytes(data)
    return import_logs(store, [directory / f"{name}.xml" for name in names], "logs")[0]


def compare_with_book(store, directory, data_directory):
    """The book counts the start and the end of each fixation, and prints some pairs of transition counts swapped."""
    printed = {row["log"]: row for row in read_table(data_directory / "translog" / "BML12" / "book-ch10.tsv")}
    project = import_sessions(store, directory, data_directory, list(printed))
    rows = {row["session"]: row for row in build_gaze_table(store, project.id, "gaze_sessions").iter_records()}
    print(
        "| Log | Book: source, target | Twice the true count | True count | Book: transitions | Samples | Fixations |"
    )
    print("|---|---|---|---|---|---|---|")
    counts, swapped_names = Counter(), []
    for name, book in printed.items():
        row = rows[name]
        true_counts = [row["source_fixations"], row["target_fixations"]]
        book_counts = [int(book["book_fix_source"]), int(book["book_fix_target"])]
        counts["fixations"] += sum(2 * a == b for a, b in zip(true_counts, book_counts, strict=True))
        transition_count = int(book["book_transitions"])
        if row["sample_transitions"] == transition_count:
            counts["transitions"] += 1
        elif any(
            other[:5] == name[:5]
            and rows[other]["sample_transitions"] == transition_count
            and int(printed[other]["book_transitions"]) == row["sample_transitions"]
            for other in printed
        ):
            swapped_names.append(name)
        cells = (
            name, book_counts, [2 * count for count in true_counts], true_counts, transition_count,
            row["sample_transitions"], row["fixation_transitions"],
        )  # fmt: skip
        print(f"| {' | '.join(str(cell).strip('[]') for cell in cells)} |")
    print()
    print_header()
    print_row("The book's fixation counts", format_share(counts["fixations"], 2 * len(printed)), "", "all")
    share = format_share(counts["transitions"] + len(swapped_names), len(printed))
    print_row("The book's transition counts", share, f"printed swapped in pairs: {' '.join(swapped_names)}", "all")


def compare_with_scripts(store, directory, data_directory):
    expected_directory = data_directory / "tprdb-regenerated" / "BML12"
    names = sorted(path.stem for path in expected_directory.glob("*.fd"))
    _print_comparison(store, import_sessions(store, directory, data_directory, names), directory, expected_directory)


def compare_held_out_logs(store, directory, data_directory, scripts_directory):
    """Run the scripts, with Caesura's tokens and links, on the logs of two participants not used in development."""
    paths = (data_directory / "translog" / "BML12").glob("P0[26]_*.xml.xz")
    project = import_sessions(store, directory, data_directory, sorted(path.name.split(".")[0] for path in paths))
    export_log(store, project.id, directory / "export", LogExportOptions(LogFormat.TRANSLOG))
    _print_comparison(store, project, directory, run_scripts(scripts_directory, directory, directory / "export"))


def measure_speed(store, directory):
    """CPU time for all gaze tables, against the baseline of loading and detecting the same fixations."""
    print_header()
    for segment_count in (10, 100):
        sources = [f"Sentence number {number} has these few short words" for number in range(segment_count)]
        project, rng = make_project(store, sources, f"{segment_count} segments"), random.Random(1)
        with SimulatedTranslator(store, project) as translator:
            reader = SimulatedReader(translator.session, translator.advance_clock, visible_count=6)
            for number in range(1, segment_count + 1):
                translator.enter_segment(number)
                for character in f"Satz Nummer {number} hat diese wenigen Worte":
                    translator.type_text(character)
                    reader.fixate(rng.choice([Pane.SOURCE, Pane.TARGET]), (number - 1) % 6 + 1, rng.randrange(30))
            translator.confirm_segment()
            reader.save_gaze()
        start = time.process_time()
        with store.begin_read() as connection:
            log = load_log(connection, project.id)
            count = sum(len(load_fixations(connection, r, log.fixation_settings)) for r in log.recordings.values())
            baseline_end = time.process_time()
            tables = GazeTables.from_log(log)
        for level in GAZE_LEVELS:
            list(tables.iter_rows(level))
        seconds, baseline = time.process_time() - baseline_end, baseline_end - start
        print_row(f"All gaze tables, {count:,} fixations", f"{seconds:.2f} s", f"{baseline:.2f} s")
    print_row("Peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


def _print_comparison(store, project, directory, expected_directory):
    with store.begin_read() as connection:
        tables = TprdbTables.from_logs([load_log(connection, project.id)], SCRIPTS_PARAMETERS)
        pairs = {name: _pair_rows(tables, name, expected_directory) for name in ("fd", "fu", "st", "tt", "sg", "au")}
        exact_tables = TprdbTables(tables.sessions, replace(SCRIPTS_PARAMETERS, fixations=FixationRule.EXACT))
        exact_pairs = [pair for pair in _pair_rows(exact_tables, "fd", expected_directory) if pair[1]["Win"] == "2"]
    # The scripts can lose 1 ms where two activity units share a gap.
    unit_pairs = [(a, b) for a, b in pairs["au"] if a and str(a["Dur"]) == b["Dur"]]
    source_pairs, target_pairs = ([pair for pair in pairs["fd"] if pair[1]["Win"] == window] for window in "12")
    print_header()
    comparisons = [
        ("FD", pairs["fd"], ("Time", "Dur", "Win", "X", "Y"), "100%"),
        ("FD, source", source_pairs, ("STid", "SGid", "TTid", "TGid", "Seg"), "100%"),
        ("ST", pairs["st"], (*_SOURCE_COLUMNS, *_READING_COLUMNS), "100%"),
        ("TT", pairs["tt"], _SOURCE_COLUMNS, "100%"),
        ("SG", pairs["sg"], _SOURCE_COLUMNS[:2], "100%"),
        ("FD, target", target_pairs, ("TTid",), "97%"),
        ("FD, target, with --fixations exact", exact_pairs, ("TTid",), ""),
        ("TT", pairs["tt"], (*_TARGET_COLUMNS, *_READING_COLUMNS), ""),
        ("SG", pairs["sg"], _TARGET_COLUMNS[:2], ""),
        ("FD", pairs["fd"], ("Paral", "Edit"), ""),
        ("FU", pairs["fu"], ("Dur", "Win", "FixKeyDist"), ""),
        ("FU, source", [p for p in pairs["fu"] if p[1]["Win"] == "1"], ("Fix", "Span", "Turn", "Seg", "GazePath"), ""),
        *(("ST", pairs["st"], [column.format(side) for column in _PARALLEL_COLUMNS], "") for side in "ST"),
        ("AU", pairs["au"], ("Dur", "Type"), ""),
        *(
            ("AU with the same times", unit_pairs, [column.format(side) for column in _PATH_COLUMNS], "")
            for side in "ST"
        ),
    ]
    for title, rows, columns, target in comparisons:
        errors = [[c for c in columns if not (a and is_equal(str(a[c] or 0), b[c]))] for a, b in rows]
        differences = dict(Counter(*row for row in errors))
        share = format_share(errors.count([]), len(rows))
        print_row(f"{title}: {' '.join(columns)}", share, f"differing: {differences}" if differences else "", target)
    print_row("AU: the same type, within 1 ms", format_share(_count_close_units(tables, pairs["au"]), len(pairs["au"])))
    for rule in FixationRule:
        equal_count = count = 0
        for words in tables.sessions:
            matches = _match_logged_characters(directory / f"{words.session.name}.xml", SessionGaze(words, rule))
            equal_count, count = equal_count + sum(matches), count + len(matches)
        print_row(f"Rule {rule}: the word has the character that Translog-II logged", format_share(equal_count, count))


def _count_close_units(tables, pairs):
    columns = tables.build_table("au")
    units = set(zip(columns["Session"], columns["Type"], columns["Time"], columns["End"], strict=True))
    return sum(
        any(
            (row["Session"], int(row["Type"]), int(row["Time"]) + a, int(row["Time"]) + int(row["Dur"]) + b) in units
            for a, b in product((-1, 0, 1), repeat=2)
        )
        for _, row in pairs
    )


def _match_logged_characters(path, gaze):
    """`Text` has the characters around a fixation. Compare those on a letter that is still in the final text."""
    texts = {int(e.get("Time")): e for e in parse_xml(path.read_bytes()).iterfind("Events/Fix[@Text][@Win='2']")}
    matches = []
    for fixation in gaze.fixations:
        if (element := texts.get(fixation.start)) is not None and fixation.token and not fixation.is_deleted:
            index = min(int(element.get("Cursor", 0)), 3)
            if (character := element.get("Text")[index : index + 1]).isalpha():
                matches.append(character in gaze.words.target[fixation.token].text)
    return matches


def _pair_rows(tables, table_name, expected_directory):
    """Pair each of the scripts' rows with Caesura's of the same time or id, or with None."""
    pairs, key = [], "Time" if table_name in ("fd", "fu", "au") else "Id"
    for words in tables.sessions:
        columns = tables.build_session_table(words, table_name)
        rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
        rows_by_key = {str(row[key]): row for row in rows}
        expected_rows = read_table(expected_directory / f"{words.session.name}.{table_name}")
        if table_name in ("fd", "st", "tt", "sg") and len(expected_rows) != len(rows_by_key):
            print(f"{words.session.name}.{table_name} has {len(rows_by_key)} rows, not {len(expected_rows)}")
        pairs += [(rows_by_key.get(row[key]), row) for row in expected_rows]
    return pairs


BENCHMARKS = {
    "book": compare_with_book,
    "scripts": compare_with_scripts,
    "held-out": compare_held_out_logs,
    "speed": measure_speed,
}


def main(name, *paths):
    with TemporaryDirectory() as directory, Store(Path(directory) / "store.db") as store:
        BENCHMARKS[name](store, Path(directory), *map(Path, paths))


if __name__ == "__main__":
    main(*sys.argv[1:])
