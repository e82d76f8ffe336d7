"""The rows of the command line, in order. Each runs in a forked process, so only the first two include start-up."""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from app.cli.root import caesura
from tests.benchmarks.everywhere_fork import preload_modules, time_in_fork
from tests.screen import CAESURA

_LANGUAGES = "--source-lang en --target-lang de"
_TEXT_OPTIONS = "--hyp a.txt --hyp b.txt --ref ref.txt --source source.txt"
_COLUMNS = "--x-column lx --y-column ly --right-x-column rx --right-y-column ry --pixels-per-degree 41"
_TIME_COLUMN = "--time-column time --time-unit ms"
_FORMAT_FILES = """
book.idml book.pdf film.vtt guide.dita guide.html guide.md guide.mdx guide.xlf guide.xml icu.json strings.po
strings.properties strings.resx strings.strings strings.stringsdict strings.xcstrings strings.yaml
""".split()  # noqa: SIM905
_STARTUP_ROWS = ["--version", "project list"]
# Later rows may need the results of earlier ones. A long job that the window runs on Job uses a smaller project here.
ROWS = (
    _STARTUP_ROWS
    + f"""
settings
project settings Job
project changes Job --out out/changes.html
segments Job --json
export Job --out out/documents
send Job --format xliff --out out/sent.xlf
send Revised --format docx --out out/sent.docx
analyse Revised --html out/analysis.html
analyse Job --edit-distance --segments-csv out/edits.csv
qa-regex add Job spaces --target "  +"
qa-regex list Job
qa Revised --out out/qa.html
qa-regex remove Job spaces
match --memory client {_LANGUAGES} < source.txt
concordance file --memory client {_LANGUAGES}
complete Job < completions.jsonl
source check Gaze
source terms Gaze
log measures Job
log report Job --out out/report.html
log threshold Job
log calibrate Job 0
log verify Job
log recordings Job
log links status Gaze
log export Job --format jsonl --out out/jsonl
log import out/jsonl/log.jsonl --project Logs
log import qualitivity.xml --project Qualitivity
log merge Gaze session.idfx
log graph Gaze --out out/gaze.pdf
log export Gaze --format csv --out out/gaze-csv
log export Gaze --format tprdb --out out/gaze-tprdb
log export Gaze --format translog --out out/gaze-translog
log links import Gaze out/gaze-translog/*.atag
log import out/gaze-translog/*.xml --project Translog
gaze tracker
gaze list Gaze
gaze show Gaze
gaze measures Gaze --by words
gaze correct Gaze --at 100 --discard
gaze settings Gaze drift-correction=yes
gaze measures Gaze --by fixations
gaze fixations trackers/EyeLink* --pixels-per-degree 41
gaze fixations trackers/Tobii* --pixels-per-degree 41 --method idt
gaze fixations trackers/XDF {_COLUMNS}
gaze import trackers/CSV --project Job --recording 1 --sync 0=0 {_TIME_COLUMN} {_COLUMNS}
gaze remove Gaze 1 --yes
score --metric chrf --hyp a.txt --ref ref.txt
compare {_TEXT_OPTIONS}
judge variants
judge make out/judged --variant quality --judges 4 {_TEXT_OPTIONS}
judge do judging/for-judges/J1.caesura-task < answers.txt
judge results judging --out out/judgements
study new out/study.toml --project Job
study plan study.toml
study pack study.toml --out out/packed
study show P01.caesura-result
study merge unmerged *.caesura-result
study replay merged P02
study erase merged P01 --yes
study review merged
study withdraw study/packages/P01.caesura-study --yes
align words {_LANGUAGES} < tokens.tsv
align documents original.txt translation.txt {_LANGUAGES} --memory Aligned --review
align documents original.txt translation.txt {_LANGUAGES} --comparable
align documents original.txt translation.txt {_LANGUAGES} --terms
align list
align add-units 1
align delete 1 --yes
its propose formats/guide.xml --out out/rules.its
its preview formats/guide.xml --its out/rules.its
{"\n".join(f"import formats/{name} --project Formats {_LANGUAGES}" for name in _FORMAT_FILES)}
pretranslate Formats --pseudo
{"\n".join(f"export Formats --file {name} --out out/formats" for name in _FORMAT_FILES)}
import revised.sdlppx --project Package
project files Revised
project reference Revised revised.sdlppx en-US/style.txt --out out/style.txt
changes list Revised
changes track Revised off
changes reject Revised --segment 1
export Revised --out out/package
changes accept Revised
project rename Package Renamed
mt install mt.tmx --as Other
mt list
mt use Revised Other
mt settings Revised
mt suggest Revised 1
memory attach client --project Manual
pretranslate Manual
rules add --project Revised --find die --replace der
rules trial Revised --from-memories 0
mt remove Other
template save Client --from Job
template list
template delete Client
review presets
review settings Job
review typology Job
review specification Job --add post-editing
review guidelines Job --add light
review rubric Job
review mark Job 2 Grammar
review errors Job
review score Job --out out/review.html
review unmark Job 1
rules list
rules show --project Job
rules preview Job --find die --replace der
rules learn Job
rules apply Job
rules edit 1 --note Checked
rules export --project Job --out out/rules.yaml
rules import out/rules.yaml --as Imported
rules rename Imported Shared
rules attach Shared --project Job
rules detach Shared --project Job
rules delete Shared --yes
rules remove 1
terms list
terms show Job
terms export Job --out out/terms.tbx
terms import Imported out/terms.tbx
terms rename Imported Shared
terms attach Shared --project Job
terms detach Shared --project Job
terms delete Shared --yes
terms add Job lamp Lampe
memory list
memory imports client
memory units client file
memory duplicates client
memory conflicts client
memory clean client
memory export client --out out/client.tmx
memory create New
memory rename New Updated
memory update Updated --project Job
memory attach Updated --project Copy
memory detach Updated --project Copy
receive Job returned.xlf
update Job next/job.xlf --no-split
import more.tmx
import omegat --project OmegaT
memory edit-unit client 7 --target Neu
memory delete-units client 9
memory reindex client
spelling install de_DE.dic
spelling words de --add Lampenschirm
spelling list
backup out/backup.db
check
log erase Job --yes
project remove-file Manual manual.docx --yes
project delete Copy --yes
memory undo-import client 1 --yes
memory delete more --yes
finish-erasing
restore out/backup.db --yes
""".strip().splitlines()
)
SKIPPED = {
    "align install": "downloads a model",
    "align uninstall": "needs the downloaded model",
    "log links align": "needs the downloaded model",
    "mt available": "needs the network",
    "mt add": "needs an MT service",
    "mt key": "needs an MT service and the keyring",
    "spelling download": "needs the network",
    "gaze check": "runs for a fixed time, and the gaze_capture rig covers trackers",
    "draft": "needs a terminal and opens another program; the window's row covers its export",
    "review agreement": "reads one rubric score per project, whatever the project's size",
}


def _iter_command_names(command, prefix=""):
    if not isinstance(command, click.Group):
        yield prefix.strip()
        return
    context = click.Context(command)
    for name in command.list_commands(context):
        yield from _iter_command_names(command.get_command(context, name), f"{prefix} {name}")


def list_uncovered_features():
    names = [name for name in _iter_command_names(caesura) if name not in SKIPPED]
    return [name for name in names if not any(f"{row} ".startswith(f"{name} ") for row in ROWS)]


def _run_command(row):
    command, _, stdin_name = row.partition(" < ")
    arguments = [*(sorted(map(str, Path().glob(word))) if "*" in word else [word]) for word in shlex.split(command)]
    if row in _STARTUP_ROWS:
        subprocess.run([*CAESURA, *arguments], check=True, stdout=subprocess.DEVNULL)
        return
    with (
        Path(stdin_name or os.devnull).open(encoding="utf-8") as sys.stdin,
        Path(os.devnull).open("w", encoding="utf-8") as sys.stdout,
        Path(os.devnull).open("w", encoding="utf-8") as sys.stderr,
    ):
        if status := caesura(arguments, standalone_mode=False):
            raise RuntimeError(f"exit status {status}")


@contextmanager
def open_part(directory):
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])  # The working directory is not the checkout.
    preload_modules()
    list(_iter_command_names(caesura))  # Imports each command's module.
    yield lambda row: time_in_fork(partial(_run_command, row))
