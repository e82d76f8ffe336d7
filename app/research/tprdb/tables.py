"""Every TPR-DB table by name, as columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

from app.research.gaze.traces import get_gaze_traces
from app.research.log.model import Log, load_log
from app.research.measures.tables import Cell
from app.research.tprdb import process_tables, summary_tables, token_tables
from app.research.tprdb.context import Columns, ColumnViews, SessionContext, TableData
from app.research.tprdb.entropy import list_choices
from app.research.tprdb.gaze import GAZE_TABLES, build_gaze_columns, get_gaze_signature
from app.research.tprdb.parameters import DEFAULT_TPRDB_PARAMETERS, TprdbParameters
from app.research.tprdb.thresholds import compute_thresholds
from app.research.words.model import WordSession
from app.research.words.sessions import build_word_sessions
from tm.errors import CaesuraError
from tm.exchange.dictionary_columns import DictionaryColumn, repeat_row
from tm.progress import Progress, ignore_progress
from tm.store.database import Store
from tm.text.languages import get_primary_language

_STUDY_NAME = "caesura"  # A project's name could identify its client.
_BUILDERS: dict[str, Callable[[SessionContext], TableData]] = {
    "st": token_tables.build_source_table,
    "tt": token_tables.build_target_table,
    "ag": token_tables.build_group_table,
    "sg": summary_tables.build_segment_table,
    "ss": summary_tables.build_session_table,
    "kd": process_tables.build_keystroke_table,
    "pu": process_tables.build_production_table,
    "ku": process_tables.build_keystroke_unit_table,
    "au": process_tables.build_activity_table,
    "hs": process_tables.build_state_table,
    "hc": process_tables.build_cycle_table,
    "ex": process_tables.build_external_table,
    **GAZE_TABLES,
}
TABLE_NAMES = tuple(_BUILDERS)


class TprdbTables:
    """Entropy is computed over the `sessions` of each text, and pause thresholds over those of each participant.

    `mask` affects only the cells that hold text.
    """

    def __init__(
        self,
        sessions: Sequence[WordSession],
        parameters: TprdbParameters = DEFAULT_TPRDB_PARAMETERS,
        mask: bool = False,
    ) -> None:
        self.sessions, self.mask = sessions, mask
        by_participant: dict[str, list[WordSession]] = {}
        by_text: dict[tuple[int, str, str], list[WordSession]] = {}
        for words in sessions:
            get_gaze_traces(words.log)  # Cached now, while the log is readable.
            by_participant.setdefault(words.session.participant, []).append(words)
            by_text.setdefault((words.session.text_number, *_get_languages(words)), []).append(words)
        thresholds = {participant: compute_thresholds(group) for participant, group in by_participant.items()}
        self._contexts = {
            words: SessionContext(words, parameters, thresholds[words.session.participant], choices, mask)
            for group in by_text.values()
            for words, choices in zip(group, list_choices(group), strict=True)
        }

    @classmethod
    def from_logs(
        cls,
        logs: Sequence[Log],
        parameters: TprdbParameters = DEFAULT_TPRDB_PARAMETERS,
        mask: bool = False,
        progress: Progress = ignore_progress,
    ) -> Self:
        return cls(build_word_sessions(*logs, deletions=parameters.deletions, progress=progress), parameters, mask)

    def build_table(self, name: str) -> Columns:
        """Return the table `name` with the rows of all sessions. None is a missing value."""
        _check_table_name(name)
        table: Columns = {}
        for words in self.sessions:
            for column, cells in self.build_session_columns(words, name).items():
                table.setdefault(column, []).extend(cells)
        return table

    def build_session_table(self, words: WordSession, name: str) -> Columns:
        """Return the table `name` of `words`, which is one of `sessions`."""
        return {column: list(cells) for column, cells in self.build_session_columns(words, name).items()}

    def build_session_columns(self, words: WordSession, name: str) -> ColumnViews:
        """Like `build_session_table`, without expanding the columns to lists."""
        _check_table_name(name)
        context, session = self._contexts[words], words.session
        scopes, columns = _BUILDERS[name.lower()](context)
        source_language, target_language = _get_languages(words)
        row_count, numbers = len(scopes), [scope.segment for scope in scopes]
        task_codes = [session.task_code, *(segment.task_code for segment in words.segments)]
        labels: dict[str, Cell] = {
            "Study": _STUDY_NAME, "Session": session.name, "StudySession": f"{_STUDY_NAME}@{session.name}",
            "SL": source_language, "TL": target_language,
        }  # fmt: skip
        return {
            "Id": range(1, row_count + 1),
            **repeat_row(labels, row_count),
            "Task": DictionaryColumn(task_codes, numbers),
            **repeat_row({"Text": session.text_number, "Part": session.participant}, row_count),
            **columns,
            **build_gaze_columns(context, name.lower(), scopes),
            "SegmentId": DictionaryColumn([None, *(segment.id for segment in words.segments)], numbers),
            **repeat_row({"Definitions": _format_signature(context)}, row_count),
        }


def load_tprdb_table(
    store: Store,
    project_id: int,
    name: str,
    parameters: TprdbParameters = DEFAULT_TPRDB_PARAMETERS,
    mask: bool = False,
    progress: Progress = ignore_progress,
) -> Columns:
    """Return the table `name` of all sessions in a project. It has no columns if the project has no session."""
    _check_table_name(name)
    with store.begin_read() as connection:
        return TprdbTables.from_logs([load_log(connection, project_id)], parameters, mask, progress).build_table(name)


def _format_signature(context: SessionContext) -> str:
    """It names the deletion rule that was applied to the session."""
    parameters = replace(context.parameters, deletions=context.words.deletions)
    return parameters.signature + ("|masked" if context.mask else "") + get_gaze_signature(context)


def _check_table_name(name: str) -> None:
    if name.lower() not in _BUILDERS:
        raise CaesuraError(f"Unknown TPR-DB table “{name}”; expected one of {', '.join(TABLE_NAMES)}.")


def _get_languages(words: WordSession) -> tuple[str, str]:
    languages = words.segments[0].line.segment.languages
    return get_primary_language(languages.source), get_primary_language(languages.target)
