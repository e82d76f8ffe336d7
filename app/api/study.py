"""The merged results of a study."""

from dataclasses import asdict, replace
from pathlib import Path

from app.api.columns import Columns, collect_columns, normalise_columns
from app.api.options import DEFAULT_OPTIONS, TableOptions, apply_options
from app.research.measures.parameters import DEFAULT_PARAMETERS
from tm.errors import CaesuraError
from tm.store.database import Store
lazy from app.research.studies.effects import iter_effect_rows
lazy from app.research.studies.tables import TABLE_NAMES, load_study_tables
lazy from app.research.studies.thresholds import read_thresholds
lazy from app.research.tprdb.tables import TABLE_NAMES as TPRDB_TABLE_NAMES


class Study:
    """The results that had been merged when `Store.load_study` was called."""

    def __init__(self, store: Store, directory: Path, options: TableOptions | None) -> None:
        options = options or TableOptions(**asdict(read_thresholds(directory)))
        parameters = apply_options(options, DEFAULT_PARAMETERS)
        thresholds = asdict(parameters)
        if options != replace(DEFAULT_OPTIONS, **thresholds):
            raise CaesuraError(f"A study's tables take only the options {', '.join(thresholds)}.")
        self._tables = load_study_tables(store, directory, parameters)

    def list_tables(self) -> list[str]:
        """Return the names that `load_table` accepts."""
        return [*TABLE_NAMES, *TPRDB_TABLE_NAMES]

    def load_table(self, name: str) -> Columns:
        """Return the table `name` of all participants, as `caesura study merge` writes it."""
        return normalise_columns(self._tables.build_table(name.lower()))

    def fit_model(self, outcome: str = "log_seconds_per_word") -> Columns:
        """Fit the study's mixed model to the numeric column `outcome` of the `items` table.

        The result has a row for each condition but the baseline, with the columns of the `effects` table.
        """
        return collect_columns(iter_effect_rows(self._tables.fit_model(outcome), outcome))
