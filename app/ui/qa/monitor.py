"""Keeps the findings up to date as the translator works, and underlines the current segment's."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from app.qa.finding import SPELLING, Finding, Severity
from app.qa.ranking import rank_findings
from app.qa.runner import Checker, CheckResult, ProjectChecker, ProjectReport, set_findings_ignored
from app.tasks.worker import WorkerCall, bind_service_job
from app.ui.core.job import Job
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.editing.text_box import Highlight, HighlightKind
from tm.progress import Progress
from tm.records.segment import Segment, Side

_BATCH_SIZE = 100  # Segments rechecked per call, so that the current one never waits long.
_PRECHECK_INTERVAL_MS = 750  # Each precheck of a large project has about 40 ms of overhead.
_SAVE_POLL_MS = 50
_BULK_THRESHOLD = 20  # A change notification with more segments is a bulk change.
_MAX_SYNC_IGNORES = 2000  # Ignoring more findings than this runs as a job.


class CheckMonitor(QObject):
    result_changed = Signal()
    findings_changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self.result: CheckResult | None = None  # For the current segment, as last debounced.
        self.findings: dict[int, list[Finding]] = {}  # By ID, for all checked segments.
        self.is_project_checked = False
        self._failing_ids: set[int] = set()
        self._stale_ids: set[int] = set()  # Segments changed since they were checked.
        self._removed_ids: set[int] = set()  # Had findings; an undo may restore them.
        self._request_count = 0  # Of project reports.
        self._change_stamps: dict[int, int] = {}  # By segment id: `_request_count` at its last change.
        self._job: Job | None = None
        self._update_timer = QTimer(self, singleShot=True, interval=_SAVE_POLL_MS)
        self._update_timer.timeout.connect(self._update_report)
        self._is_rechecking = self._is_prechecking = False
        self._precheck_timer = QTimer(self, interval=_PRECHECK_INTERVAL_MS)  # Runs once the project is checked.
        self._precheck_timer.timeout.connect(self._precheck_changes)
        shell.context.segment_entered.connect(self._on_entered)
        shell.context.segment_settled.connect(self.check_current)
        shell.context.segments_changed.connect(self._on_changed)
        shell.context.segments_reordered.connect(self._on_reordered)
        shell.context.resources_changed.connect(self.check_current)
        shell.context.preferences_changed.connect(self._underline_findings)
        shell.context.project_closed.connect(self._reset_state)

    @property
    def visible_findings(self) -> list[Finding]:
        """The current segment's findings, except those that further typing will likely fix."""
        if self.result is None:
            return []
        segment, findings = self.result.segment, self.result.active_findings
        if segment is self._shell.context.session.entry_snapshot or not segment.edited or segment.status.is_confirmed:
            return findings
        caret = self._shell.grid.target.caret
        if caret == len(segment.target) and _is_incomplete(segment):
            findings = [
                f for f in findings if f.severity is Severity.ERROR or (f.side is Side.TARGET and f.end < caret)
            ]
        return [f for f in findings if not (f.check == SPELLING and f.end == caret)]

    def check_current(self) -> None:
        self.request_result(lambda result: None)
        self._recheck_stale()

    def request_result(self, on_done: Callable[[CheckResult], object], topic: str = "checks") -> None:
        """Check the current segment, and call `on_done` unless it has changed meanwhile."""

        def on_checked(results: list[CheckResult]) -> None:
            if results[0].segment == self._shell.context.session.current:
                self.result = results[0]
                self._store_results(results)
                self._underline_findings()
                self.result_changed.emit()
                on_done(results[0])

        if self._shell.context.has_project and (segment := self._shell.context.session.current):
            self._shell.tasks.call_service(
                WorkerRole.CHECKS, Checker, Checker.check_segments, [segment], on_success=on_checked, topic=topic
            )

    def check_project(self, on_done: Callable[[], object]) -> None:
        """Check the whole project as a job, unless such a job is running."""
        tasks = self._shell.tasks
        if self._job not in tasks.jobs:
            work, show_report = self._request_report()

            def on_finished(report: ProjectReport) -> None:
                show_report(report)
                on_done()

            self._job = tasks.run_job(
                "Checking the project", work, on_finished, owner=self._shell.context, role=WorkerRole.REPORT
            )

    def _update_report(self) -> None:
        """Check the whole project in the background, once its changes are saved."""
        session = self._shell.context.session
        if session.idle_queue or session.journal.has_unsaved_changes:
            self._update_timer.start()
            return
        self._update_timer.stop()
        self._stale_ids = set()
        call = WorkerCall(*self._request_report(), self._shell.notifier.show_warning, topic=self)
        self._shell.tasks.workers[WorkerRole.REPORT].submit(call)

    def _request_report(self) -> tuple[Callable[[Progress], ProjectReport], Callable[[ProjectReport], None]]:
        """Return the work that builds a report, and the callback that shows it."""
        context = self._shell.context
        self._request_count += 1
        work = bind_service_job(context.store, context.session.project.id, ProjectChecker, ProjectChecker.build_report)
        return work, partial(self._show_report, self._request_count)

    def _show_report(self, request_number: int, report: ProjectReport) -> None:
        context = self._shell.context
        self._change_stamps = {key: stamp for key, stamp in self._change_stamps.items() if stamp >= request_number}
        self._stale_ids, self.is_project_checked = set(self._change_stamps), True
        self.findings, self._failing_ids = report
        self._precheck_timer.start()
        for retired_id in self.findings.keys() - context.session.cache.order:
            del self.findings[retired_id]
            self._failing_ids.discard(retired_id)
        context.checks_finished.emit(self._failing_ids)
        self.findings_changed.emit()
        self.check_current()

    def set_ignored(self, findings: Sequence[Finding], ignored: bool) -> None:
        store = self._shell.context.store
        if len(findings) > _MAX_SYNC_IGNORES:

            def on_saved(_: None) -> None:
                if self.is_project_checked:
                    self._update_report()

            work = partial(set_findings_ignored, store, findings, ignored)
            self._shell.tasks.run_job("Ignoring findings" if ignored else "Restoring findings", work, on_saved)
            return
        set_findings_ignored(store, findings, ignored)
        self._stamp_changes(finding.segment_id for finding in findings)
        keys = {finding.key for finding in findings}
        self._update_findings(
            {
                segment_id: [f._replace(ignored=ignored) if f.key in keys else f for f in self.findings[segment_id]]
                for segment_id in {finding.segment_id for finding in findings} & self.findings.keys()
            }
        )
        self.check_current()

    def recheck_word(self, word: str) -> None:
        """Recheck the segments in which `word` was reported as misspelt."""
        self._mark_stale(
            segment_id
            for segment_id, findings in self.findings.items()
            for finding in findings
            if finding.check == SPELLING and word.lower() in finding.subject.lower()
        )
        self.check_current()

    def _on_entered(self, segment: Segment) -> None:
        self.result = None
        self.result_changed.emit()
        self.check_current()

    def _on_changed(self, ids: Sequence[int]) -> None:
        # Until the project is checked, a bulk change rechecks only segments with findings.
        is_bulk = len(ids) > _BULK_THRESHOLD and not self.is_project_checked
        self._stale_ids.update(self.findings.keys() & ids if is_bulk else ids)
        self._stamp_changes(ids)

    def _precheck_changes(self) -> None:
        """While a bulk change or a job runs, let the report's worker check what it has saved so far."""
        context, tasks = self._shell.context, self._shell.tasks

        def on_finished(_: Exception | None) -> None:  # The report that follows shows any error.
            self._is_prechecking = False

        if context.has_project and (context.has_bulk_work or tasks.jobs) and not self._is_prechecking:
            self._is_prechecking = True
            work = bind_service_job(
                context.store, context.session.project.id, ProjectChecker, ProjectChecker.check_changes
            )
            tasks.workers[WorkerRole.REPORT].submit(WorkerCall(work, on_finished, on_finished))

    def _mark_stale(self, ids: Iterable[int]) -> None:
        self._stale_ids.update(stale_ids := set(ids))
        self._stamp_changes(stale_ids)

    def _stamp_changes(self, ids: Iterable[int]) -> None:
        """Record that a report which has already been requested is outdated for `ids`."""
        self._change_stamps.update(dict.fromkeys(ids, self._request_count))

    def _on_reordered(self) -> None:
        segment_cache = self._shell.context.session.cache
        self._removed_ids.update(segment_id for segment_id in self.findings if segment_id not in segment_cache)
        self._update_findings({segment_id: [] for segment_id in self._removed_ids})
        restored_ids = {segment_id for segment_id in self._removed_ids if segment_id in segment_cache}
        self._removed_ids -= restored_ids
        self._stale_ids |= restored_ids

    def _recheck_stale(self) -> None:
        """Recheck the stale segments other than the current one, in batches."""
        if self._is_rechecking or not self._shell.context.has_project:
            return
        if self.is_project_checked and len(self._stale_ids) > _BATCH_SIZE:
            self._update_report()
            return
        session = self._shell.context.session
        other_ids = (
            segment_id for segment_id in self._stale_ids if not session.current or segment_id != session.current.id
        )
        ids = list(islice(other_ids, _BATCH_SIZE))
        self._stale_ids.difference_update(ids)
        if not ids:
            return

        def on_checked(results: list[CheckResult]) -> None:
            self._store_results(results)
            self._is_rechecking = False
            self._warn_about_confirmed(results)
            self._recheck_stale()

        def on_error(error: Exception) -> None:
            self._is_rechecking = False
            self._shell.notifier.show_warning(error)

        self._is_rechecking = True
        segments = [session.cache[segment_id] for segment_id in ids if segment_id in session.cache]
        self._shell.tasks.call_service(
            WorkerRole.CHECKS, Checker, Checker.check_segments, segments, on_success=on_checked, on_error=on_error
        )

    def _warn_about_confirmed(self, results: list[CheckResult]) -> None:
        """Report the findings of a segment that was confirmed and left before they were shown."""
        segment_cache = self._shell.context.session.cache
        for result in results:
            segment, findings = result.segment, rank_findings(result.active_findings)
            if findings and segment.status.is_confirmed and segment.id in segment_cache:
                suffix = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
                self._shell.notifier.show_status(
                    f"⚠ Segment {segment_cache.get_number(segment.id)}: {findings[0].message}{suffix}"
                )
                return

    def _store_results(self, results: list[CheckResult]) -> None:
        segment_cache = self._shell.context.session.cache
        valid_results = [
            v for v in results if v.segment.id in segment_cache and segment_cache[v.segment.id] == v.segment
        ]
        self._stale_ids.difference_update(result.segment.id for result in valid_results)
        # Until the whole project is checked, merely visiting an empty segment does not fail it.
        self._update_findings(
            {
                v.segment.id: v.findings if self.is_project_checked or v.segment.target else v.active_findings
                for v in valid_results
            }
        )

    def _update_findings(self, findings: dict[int, list[Finding]]) -> None:
        changes = {
            segment_id: items for segment_id, items in findings.items() if items != self.findings.get(segment_id, [])
        }
        failing_ids = {segment_id for segment_id, items in changes.items() if not all(f.ignored for f in items)}
        for segment_id, items in changes.items():
            if items:
                self.findings[segment_id] = items
            else:
                del self.findings[segment_id]
        if failing_ids != self._failing_ids.intersection(changes):
            self._failing_ids = (self._failing_ids - changes.keys()) | failing_ids
            self._shell.context.checks_finished.emit(self._failing_ids)
        if changes:
            self.findings_changed.emit()

    def _underline_findings(self) -> None:
        grid, result = self._shell.grid, self.result
        if result is None or result.segment.target != grid.target.text:
            return
        findings = self.visible_findings
        for side, box in ((Side.SOURCE, grid.source), (Side.TARGET, grid.target)):
            box.set_highlights("checks", [_to_highlight(f) for f in findings if f.side is side])

    def _reset_state(self) -> None:
        self.result, self.findings, self.is_project_checked = None, {}, False
        self._failing_ids, self._stale_ids, self._removed_ids = set(), set(), set()
        self._change_stamps, self._job, self._is_rechecking, self._is_prechecking = {}, None, False, False
        self._update_timer.stop()
        self._precheck_timer.stop()
        self.result_changed.emit()
        self.findings_changed.emit()


def _is_incomplete(segment: Segment) -> bool:
    """Return whether the target ends in a space, or lacks the source's final punctuation."""
    source, target = segment.source.plain.rstrip()[-1:], segment.target.plain[-1:]
    return target.isspace() or ((target.isalnum() or target == ",") and not source.isalnum())


def _to_highlight(finding: Finding) -> Highlight:
    emphasis = HighlightKind.ERROR if finding.severity is Severity.ERROR else HighlightKind.WARNING
    emphasis = HighlightKind.SPELLING if finding.check == SPELLING else emphasis
    return Highlight(finding.start, finding.end, emphasis, finding.message)
