"""The TPR-DB tables against published ones, CRITT's scripts and `tprdb-utilities`.

python -m tests.benchmarks.tprdb published LECONTRA_TABLES [FIRST_TEXT LAST_TEXT]
python -m tests.benchmarks.tprdb links LECONTRA_TABLES [FIRST_TEXT LAST_TEXT]
python -m tests.benchmarks.tprdb scripts SCRIPTS_BIN [SEED]
python -m tests.benchmarks.tprdb logs SCRIPTS_BIN LOG_DIRECTORY
python -m tests.benchmarks.tprdb utilities [SEED]
python -m tests.benchmarks.tprdb speed SCRIPTS_BIN LECONTRA_TABLES [SESSIONS]

LECONTRA_TABLES is data/tables in github.com/BramVanroy/LeConTra, and SCRIPTS_BIN is bin in
github.com/GreenerZ/tprdb-svn. LOG_DIRECTORY has Translog-II logs, plain or .xz, of which those with an .atag file are
used. `utilities` needs the package tprdb-utilities.
"""

import lzma
import math
import resource
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import correlation
from tempfile import TemporaryDirectory

from app.alignment.encoder_install import is_encoder_installed
from app.research.interchange.atag.importer import import_link_files
from app.research.interchange.exporter import export_log
from app.research.interchange.importer import import_logs
from app.research.interchange.options import LogExportOptions, LogFormat
from app.research.tprdb.tables import TABLE_NAMES
from app.research.words.correction import align_with_encoder
from tests.benchmarks.report import print_header, print_row
from tests.benchmarks.tprdb_data import format_share, is_equal, read_table, rebuild_session
from tests.benchmarks.tprdb_scripts import SCRIPTS_PARAMETERS, print_comparison, run_scripts
from tests.benchmarks.tprdb_simulation import create_simulated_sessions
from tm.store.database import Store

# Texts 1 to 6 were used in development.
FIRST_HELD_OUT_TEXT, LAST_TEXT = 7, 50
KEYSTROKE_COLUMNS = [
    "Ins",
    "Del",
    "Dur",
    "Munit",
    "InEff",
    "Edit",
    "Time1",
    "Dur1",
    "Pause1",
    "Edit1",
    "Time2",
    "Dur2",
    "Pause2",
    "Edit2",
]


def export_project(store, project, log_format, directory):
    """Deletions and fixations are attributed by the rules of CRITT's scripts, with which the tables are compared."""
    options = LogExportOptions(log_format, tprdb=SCRIPTS_PARAMETERS)
    export_log(store, project.id, directory, options)
    return directory


def rebuild_logs(directory, tables_directory, names):
    log_directory = directory / "logs"
    log_directory.mkdir()
    for name in names:
        rebuild_session(tables_directory, name, log_directory)
    return sorted(log_directory.glob("*.xml"))


def list_sessions(tables_directory, first_text, last_text):
    paths = sorted(tables_directory.glob("*.st"))
    return [path.stem for path in paths if int(first_text) <= int(path.stem[-2:]) <= int(last_text)]


def compare_published(store, directory, tables_directory, first_text=FIRST_HELD_OUT_TEXT, last_text=LAST_TEXT):
    """Import logs rebuilt from the published keystrokes with the published links, and compare the exported tables."""
    tables_directory = Path(tables_directory)
    names = list_sessions(tables_directory, first_text, last_text)
    project, _ = import_logs(store, rebuild_logs(directory, tables_directory, names), "logs")
    output_directory = export_project(store, project, LogFormat.TPRDB, directory / "tables")
    logged_names = [name for name in names if read_table(tables_directory / f"{name}.kd")]
    print_row("Sessions; with keystrokes", f"{len(names)}; {len(logged_names)}")
    for table in ("st", "tt"):
        rows = {}
        for name in names:
            actual, expected = (read_table(d / f"{name}.{table}") for d in (output_directory, tables_directory))
            # A session with another token count is wrong throughout.
            rows[name] = list(
                zip(actual if len(actual) == len(expected) else [None] * len(expected), expected, strict=True)
            )
        comparisons = [("Cross", ["Cross"], names, "99%"), ("HTra", ["HTra"], names, "99%")]
        comparisons += [("all keystroke columns", KEYSTROKE_COLUMNS, logged_names, "97%")]
        comparisons += [(column, [column], logged_names, "97%") for column in KEYSTROKE_COLUMNS[:6]]
        for title, columns, session_names, target in comparisons:
            pairs = [*rows[name] for name in session_names]
            equal_count = sum(bool(a) and all(is_equal(a[c], b[c]) for c in columns) for a, b in pairs)
            print_row(f"{table.upper()} {title}", format_share(equal_count, len(pairs)), "", target)


def compare_automatic_links(store, directory, tables_directory, first_text=FIRST_HELD_OUT_TEXT, last_text=24):
    """Import the logs without their links, and then the links of P01. Texts up to 24 have four translations."""
    tables_directory = Path(tables_directory)
    names = list_sessions(tables_directory, first_text, last_text)
    paths = rebuild_logs(directory, tables_directory, names)
    (directory / "unlinked").mkdir()
    project, _ = import_logs(store, [path.move_into(directory / "unlinked") for path in paths], "logs")
    output_directory = export_project(store, project, LogFormat.TPRDB, directory / "tables")
    counts = Counter()
    for name in names:
        actual, expected = (_find_boundaries(d, name) for d in (output_directory, tables_directory))
        counts.update(found=len(actual), published=len(expected), correct=len(actual & expected))
    print_row("Segment boundaries that are published ones", format_share(counts["correct"], counts["found"]))
    print_row("Published segment boundaries found", format_share(counts["correct"], counts["published"]))
    print_row("Correlation with the published HTra", _correlate_entropy(output_directory, tables_directory, names))
    if is_encoder_installed():
        align_with_encoder(store, project.id, "labse")
        encoder_directory = export_project(store, project, LogFormat.TPRDB, directory / "encoder")
        print_row("The same with the encoder", _correlate_entropy(encoder_directory, tables_directory, names))
        return  # Its links do not learn from reviewed ones.
    import_link_files(store, project.id, sorted((directory / "logs").glob("P01_*.atag")))
    corrected_directory = export_project(store, project, LogFormat.TPRDB, directory / "corrected")
    for title, actual_directory in (("automatic", output_directory), ("after P01's links", corrected_directory)):
        pairs = _pair_tokens(actual_directory, tables_directory, [name for name in names if not name.startswith("P01")])
        equal_count = sum(is_equal(actual["TGroup"], expected["TGroup"]) for actual, expected in pairs)
        print_row(
            f"Source tokens of P02 to P04 with the published group, {title}", format_share(equal_count, len(pairs))
        )


def _correlate_entropy(actual_directory, expected_directory, names):
    pairs = _pair_tokens(actual_directory, expected_directory, names)
    entropies = [(float(a["HTra"]), float(b["HTra"])) for a, b in pairs if a["HTra"] != "---"]
    return f"{correlation(*zip(*entropies, strict=True)):.2f}"


def _pair_tokens(actual_directory, expected_directory, names):
    pairs = []
    for name in names:
        actual, expected = (_index_tokens(d / f"{name}.st", "SToken") for d in (actual_directory, expected_directory))
        pairs += [(actual[key], expected[key]) for key in actual.keys() & expected.keys()]
    return pairs


def _index_tokens(path, column):
    """Return the rows by their range of letters and digits in the text, since the tokenisers differ."""
    rows, position = {}, 0
    for row in read_table(path):
        if length := sum(map(str.isalnum, row[column])):
            rows[position, position + length] = row
        position += length
    return rows


def _find_boundaries(directory, name):
    starts = [
        {
            row[f"{side}Tseg"]: start
            for (start, _), row in reversed(_index_tokens(directory / f"{name}.{table}", f"{side}Token").items())
        }
        for side, table in (("S", "st"), ("T", "tt"))
    ]
    rows = read_table(directory / f"{name}.sg")
    return {(starts[0].get(row["STseg"]), starts[1].get(row["TTseg"])) for row in rows} - {(0, 0)}


def compare_with_scripts(store, project, directory, scripts_directory):
    output_directory = export_project(store, project, LogFormat.TPRDB, directory / "tables")
    export_directory = export_project(store, project, LogFormat.TRANSLOG, directory / "translog")
    print_comparison(output_directory, run_scripts(scripts_directory, directory, export_directory))


def compare_simulated_sessions(store, directory, scripts_directory, seed=100):
    compare_with_scripts(store, create_simulated_sessions(store, int(seed)), directory, scripts_directory)


def compare_imported_logs(store, directory, scripts_directory, log_directory):
    paths = []
    for alignment_path in sorted(Path(log_directory).glob("*.atag")):
        for path in alignment_path.parent.glob(f"{alignment_path.stem}.*"):
            data = path.read_bytes()
            (directory / path.name.removesuffix(".xz")).write_bytes(
                lzma.decompress(data) if path.suffix == ".xz" else data
            )
        paths.append(directory / f"{alignment_path.stem}.xml")
    project, logs = import_logs(store, paths, "logs")
    print(*logs, sep="\n", file=sys.stderr)
    compare_with_scripts(store, project, directory, scripts_directory)


def compare_with_utilities(store, directory, seed=100):
    import tprdb_utilities
    from tprdb_utilities import transformer

    project = create_simulated_sessions(store, int(seed))
    export_project(store, project, LogFormat.TPRDB, directory / "PUBLIC" / "study" / "Tables")
    tables = {
        name: tprdb_utilities.read_TPRDB_tables(["study"], f".{name}", directory)
        for name in TABLE_NAMES
        if name != "ex"
    }
    print_row("Tables read", " ".join(tables))
    equal_count = count = 0
    for _, segments in tables["sg"].groupby("Session"):
        for suffix, column, factor in (("KUI", "KUI", 1), ("PUB", "PUB", 1), ("2PUB", "PUB", 2), ("4PUB", "PUB", 4)):
            threshold = factor * int(segments[column].iloc[0])
            if threshold != 1000:  # The library refuses it.
                result = transformer.recompute_pause_based_metrics(segments, tables["kd"], threshold)
                for name in ("TB", "TG", "TD"):
                    equal_count += int((result[f"{name}{threshold}"] == result[f"{name}_{suffix}"]).sum())
                    count += len(result)
    print_row("TB, TG and TD at the personal thresholds", format_share(equal_count, count), "", "all")
    result = transformer.ST_entropy_df(tables["st"], Verbose=0)
    merged = tables["st"].merge(result, on=["Session", "Id"], suffixes=("", "_recomputed"))
    for name in ("HTra", "HSgrp", "HCross", "HSTC"):
        matches = (merged[name] - merged[f"{name}_recomputed"].astype(float) / math.log(2)).abs() < 1e-3
        print_row(
            f"{name}, converted from nats to bits", format_share(int(matches.sum()), len(tables["st"])), "", "all"
        )
    for name in ("ag", "pu", "ku", "au"):
        transformer.DF_entropy_df(tables[name], tables["st"], Verbose=0)
    transformer.SG_entropy_df(tables["sg"].copy(), tables["st"].copy(), Verbose=0)
    parallel_texts = transformer.prep_parallel_texts(tables["sg"], tables["st"], tables["tt"], verbose=0)
    print_row("Parallel texts prepared", len(parallel_texts))


def compare_speed(store, directory, scripts_directory, tables_directory, session_count=100):
    """Both programs start from the same logs and links. CPU time includes the scripts' child processes."""
    tables_directory = Path(tables_directory)
    names = [name for name in list_sessions(tables_directory, 1, LAST_TEXT) if not name.startswith("P04")]  # No keys.
    paths = rebuild_logs(directory, tables_directory, names[: int(session_count)])
    start = time.process_time()
    project, _ = import_logs(store, paths, "logs")
    import_end = time.process_time()
    export_project(store, project, LogFormat.TPRDB, directory / "tables")
    export_seconds = time.process_time() - import_end
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    export_directory = export_project(store, project, LogFormat.TRANSLOG, directory / "translog")
    expected_directory = run_scripts(scripts_directory, directory, export_directory)
    script_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    baseline = f"{script_seconds:.1f} s for {len(list(expected_directory.glob('*.st')))} sessions"
    for title, seconds in (("All tables", export_seconds), ("With the import", export_seconds + import_end - start)):
        print_row(f"{title}, CPU time", f"{seconds:.1f} s ({seconds / script_seconds:.2f}x)", baseline, "0.5x")
    print_row("Peak memory", f"{peak_mb} MB")


BENCHMARKS = {
    "published": compare_published,
    "links": compare_automatic_links,
    "scripts": compare_simulated_sessions,
    "logs": compare_imported_logs,
    "utilities": compare_with_utilities,
    "speed": compare_speed,
}


def main(name, *arguments):
    print_header()
    with TemporaryDirectory() as directory, Store(Path(directory) / "store.db") as store:
        BENCHMARKS[name](store, Path(directory), *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
