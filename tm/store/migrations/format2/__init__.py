"""The migration from store format 1 to format 2, with one module for each area of the schema."""

from collections.abc import Callable

lazy from alembic.operations import Operations

from tm.store.migrations.format2.account_names import replace_account_names
from tm.store.migrations.format2.alignments import add_alignments
from tm.store.migrations.format2.bitexts import add_bitexts
from tm.store.migrations.format2.check_digests import add_check_digests
from tm.store.migrations.format2.epochs import add_epochs
from tm.store.migrations.format2.gaze import add_gaze_tables
from tm.store.migrations.format2.imported_logs import migrate_imported_logs
from tm.store.migrations.format2.output_identity import add_uuid_columns
from tm.store.migrations.format2.plural_forms import add_plural_forms
from tm.store.migrations.format2.prepared_mt import keep_used_prepared_mt
from tm.store.migrations.format2.provenance_aids import add_aid_columns
from tm.store.migrations.format2.read_options import migrate_read_options
from tm.store.migrations.format2.starting_texts import add_starting_texts
from tm.store.migrations.format2.templates import add_templates
from tm.store.migrations.format2.term_headers import add_term_headers
from tm.store.migrations.format2.tracked_changes import add_tracked_runs
from tm.store.migrations.format2.word_links import add_word_links

_AREA_MIGRATIONS: tuple[Callable[[Operations], None], ...] = (
    migrate_imported_logs,
    replace_account_names,
    keep_used_prepared_mt,
    add_uuid_columns,
    add_epochs,
    add_alignments,
    add_bitexts,
    migrate_read_options,
    add_aid_columns,
    add_tracked_runs,
    add_templates,
    add_term_headers,
    add_word_links,
    add_plural_forms,
    add_gaze_tables,
    add_check_digests,
    add_starting_texts,
)


def upgrade_schema(operations: Operations) -> None:
    """Apply every format-2 change through `operations`, inside the caller's transaction."""
    for migrate_area in _AREA_MIGRATIONS:
        migrate_area(operations)
