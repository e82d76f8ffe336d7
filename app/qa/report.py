"""The QA report of a project, as an HTML page or a CSV file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from app.projects.catalog import iter_segments
from app.qa.finding import Finding
from app.qa.ranking import rank_findings, summarise_findings
from app.qa.registry import LABELS
from app.qa.runner import check_project, list_spelling_notices
from app.reports.html import write_page
from app.reports.table import Column, Table, TableReport
from tm.errors import CaesuraError
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress
from tm.records.project import Project
from tm.store.database import Store
from tm.store.output_identity import get_output_identity

_COLUMNS = (
    Column("number", "Segment", "d"),
    Column("document", "File"),
    Column("severity", "Severity"),
    Column("check"),
    Column("label", "Check"),
    Column("message", "Finding"),
    Column("source", "Source"),
    Column("target", "Target", always_shown=True),
)


def validate_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm", ".csv"):
        raise CaesuraError(f"The name of a QA report must end in .html or .csv, but it is “{path.name}”.")


def export_report(store: Store, project: Project, path: Path, progress: Progress = ignore_progress) -> str:
    """Check `project`, write the report to `path`, and return the summary of its findings."""
    validate_report_path(path)
    findings = check_project(store, project.id, progress)
    write_report(store, project, findings, path)
    return summarise_findings([finding for finding in findings if not finding.ignored])


def write_report(store: Store, project: Project, findings: Sequence[Finding], path: Path) -> None:
    """Write `findings`, most severe first. Ignored ones have their own table, or in CSV the severity "ignored"."""
    failing_ids = {finding.segment_id for finding in findings}
    locations = {
        segment.id: (number, document.name, str(segment.source), str(segment.target))
        for number, (document, segment) in enumerate(iter_segments(store, project.id), 1)
        if segment.id in failing_ids
    }

    def build_table(title: str, table_findings: Iterable[Finding]) -> Table:
        rows = [
            (number, name, "ignored" if f.ignored else f.severity.value, f.check, LABELS[f.check], f.message, *texts)
            for f in table_findings
            for number, name, *texts in [locations[f.segment_id]]
        ]
        return Table("findings", title, _COLUMNS, rows)

    ranked = rank_findings(finding for finding in findings if finding.segment_id in locations)
    active, ignored = [f for f in ranked if not f.ignored], [f for f in ranked if f.ignored]
    with output_transaction(get_output_identity(store, "projects", project.id, "qa-report")):
        if path.suffix.lower() == ".csv":
            build_table("", active + ignored).write_csv(path, "utf-8-sig")
            return
        notes = [summarise_findings(active), *list_spelling_notices(store, project.id)]
        tables = [build_table("Findings", active), build_table("Ignored findings", ignored)]
        write_page(path, "findings.html", findings=TableReport(f"QA report: {project.name}", notes, tables))
