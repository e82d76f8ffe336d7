"""The thresholds of a study's last merge, saved in its directory as their signature."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

from app.research.measures.parameters import DEFAULT_PARAMETERS, MeasureParameters
from tm.errors import InputError, add_path_to_errors
from tm.files import read_file
from tm.outputs import Approval, approve_replacement, write_output

THRESHOLDS_FILE_NAME = "thresholds.txt"

_MILLISECONDS = rb"([1-9]\d{0,5})"
_SIGNATURE = re.compile(
    rb"caesura:\d+\|pause:%b\|unit:%b\|event:%b\|words:source\|away:(included|excluded)" % ((_MILLISECONDS,) * 3)
)


def read_thresholds(directory: Path, default: MeasureParameters = DEFAULT_PARAMETERS) -> MeasureParameters:
    """Return the thresholds of the last merge into `directory`, or `default` if there was none."""
    path = directory / THRESHOLDS_FILE_NAME
    if not path.exists():
        # Release 0.1.0 wrote the signature only into the `definitions` column of the tables.
        items_path = directory / "results" / "items.csv"
        return (_find_thresholds(items_path) if items_path.is_file() else None) or default
    if parameters := _find_thresholds(path):
        return parameters
    raise InputError("it is damaged: it holds no valid thresholds; delete it and merge again", file=str(path))


def approve_thresholds_replacement(directory: Path) -> AbstractContextManager[None]:
    """Let `write_thresholds` replace the file, even one that was written on another computer."""
    return approve_replacement(Approval.for_paths(filter(Path.exists, [directory / THRESHOLDS_FILE_NAME])))


def write_thresholds(directory: Path, parameters: MeasureParameters) -> None:
    with write_output(directory / THRESHOLDS_FILE_NAME) as draft_path:
        draft_path.write_text(f"{parameters.signature}\n", encoding="utf-8")


def _find_thresholds(path: Path) -> MeasureParameters | None:
    """Parse the first `MeasureParameters.signature` in the file at `path`."""
    with add_path_to_errors(path):
        match = _SIGNATURE.search(read_file(path))
    if match is None:
        return None
    return MeasureParameters(int(match[1]), int(match[2]), int(match[3]), match[4] == b"included")
