"""`caesura send`, `caesura receive` and `caesura update`."""

from collections.abc import Collection
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_store, print_result, replace_option, show_progress
from app.cli.read_options import encoding_option
from app.documents.update.updater import select_document, update_document
from app.handoff.receive import IncomingEdit, ReturnPreview, apply_return, preview_return
from app.handoff.send import HANDOFF_FORMATS, send_project
from app.projects.catalog import get_project, list_documents
from tm.errors import CaesuraError


@click.command("send")
@click.argument("project")
@click.option(
    "--format",
    type=click.Choice(list(HANDOFF_FORMATS), case_sensitive=False),
    help="By default docx for a file named so, else xliff.",
)
@click.option("--out", "path", required=True, type=PATH, help="The file to write.")
@replace_option
@json_option
def send_handoff(project: str, format: str | None, path: Path, as_json: bool) -> None:
    """Write a project as XLIFF for a colleague, or as a Word table for a reviewer."""
    store = open_store()
    format = format or ("docx" if path.suffix.lower() == ".docx" else "xliff")
    with show_progress("Writing") as progress:
        readiness = send_project(store, get_project(store, project).id, format, path, progress)
    record = {
        "file": str(path), "segments": readiness.segments, "empty": readiness.empty,
        "unconfirmed": readiness.unconfirmed, "machine_filled": readiness.auto_filled,
    }  # fmt: skip
    print_result(record, as_json, f"{readiness}\nWrote {path}")


@click.command("receive")
@click.argument("project")
@click.argument("file", type=PATH)
@click.option("--apply", is_flag=True, help="Make the edits and add the comments.")
@click.option("--take", multiple=True, type=int, metavar="ROW", help="Also this held-back edit.")
@click.option("--skip", multiple=True, type=int, metavar="ROW", help="Not this edit.")
@json_option
def receive_handoff(
    project: str, file: Path, apply: bool, take: tuple[int, ...], skip: tuple[int, ...], as_json: bool
) -> None:
    """Show the edits and comments in a file that `send` wrote, and apply them if asked."""
    store = open_store()
    project_id = get_project(store, project).id
    with show_progress("Reading") as progress:
        preview = preview_return(store, project_id, file, progress)
    selected_edits = _select_edits(preview, take, skip)
    rows = {edit.row for edit in selected_edits}
    for edit in preview.edits:
        _print_edit(edit, edit.row in rows, as_json)
    for comment in preview.remarks:
        note, number = comment.note, comment.number
        record = {"kind": "comment", "number": number, "author": note.author, "text": note.text}
        location = f"segment {number}" if number else "no segment, so not kept"
        print_result(record, as_json, f"Comment on {location}: {note.text} ({note.author or 'unsigned'})")
    for warning in preview.warnings:
        print_result({"kind": "warning", "text": warning}, as_json, warning)
    if apply:
        result = apply_return(store, project_id, selected_edits, preview.remarks)
        record = {
            "kind": "applied", "edits": result.edits, "comments": result.comments, "overtaken": result.stale_count,
        }  # fmt: skip
        print_result(record, as_json, f"{preview} {result}")
    elif not as_json:
        pending = selected_edits or preview.remarks
        print_result({}, False, f"{preview} Give --apply to take them." if pending else str(preview))


@click.command("update")
@click.argument("project")
@click.argument("file", type=PATH)
@click.option("--document", "name", default="", help="The document that the file replaces.")
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--no-split", is_flag=True, help="Keep new and changed units whole.")
@click.option("--srx", type=PATH, help="Cut new and changed text by these SRX rules.")
@encoding_option
@json_option
def update_source_file(
    project: str, file: Path, name: str, dry_run: bool, no_split: bool, srx: Path | None, encoding: str, as_json: bool
) -> None:
    """Bring in a new version of a document, keeping the work on its unchanged segments."""
    if srx and no_split:
        raise CaesuraError("--srx cannot be used with --no-split.")
    store = open_store()
    documents = list_documents(store, get_project(store, project).id)
    document = select_document(documents, file, name)
    with show_progress("Updating") as progress:
        result = update_document(store, document, file, not dry_run, not no_split, srx, progress, encoding)
    record = {
        "document": result.document, "kept": result.retained, "changed": result.changed, "removed": result.removed,
        "added": result.added, "words": result.words, "retired_translations": result.retired_translations,
        "retranslated": result.retranslated, "warnings": result.warnings,
    }  # fmt: skip
    print_result(record, as_json, f"{result} Nothing was changed." if dry_run else str(result))


def _select_edits(preview: ReturnPreview, take: Collection[int], skip: Collection[int]) -> list[IncomingEdit]:
    for row in (*take, *skip):
        edits = [edit for edit in preview.edits if edit.row == row]
        if not edits:
            raise CaesuraError(f"The file contains no edit in row {row}.")
        if row in take and (len(edits) > 1 or not edits[0].is_applicable):
            raise CaesuraError(f"Row {row} cannot be taken. {edits[0].reason}")
    return [e for e in preview.edits if (not e.hold_reason or e.row in take) and e.row not in skip]


def _print_edit(edit: IncomingEdit, is_selected: bool, as_json: bool) -> None:
    segment = edit.segment
    record = {
        "kind": "edit",
        "row": edit.row,
        "number": edit.number,
        "source": str(segment.source),
        "sent": str(edit.sent_target),
        "current": str(segment.target),
        "target": str(edit.target),
        "status": edit.status,
        "editors": edit.editors,
        "chosen": is_selected,
        "doubt": edit.hold_reason,
        "reason": edit.reason,
    }
    heading = f"Row {edit.row}"
    if edit.number not in (None, edit.row):
        heading += f" (now segment {edit.number})"
    lines = [f"{heading}{'' if is_selected else ', held back'}: {edit.reason}".strip()]
    if edit.target == segment.target:
        lines.append(f"  {segment.status} → {edit.status}: {edit.target}")
    else:
        lines += [f"  - {segment.target}", f"  + {edit.target}"]
    print_result(record, as_json, "\n".join(lines))
