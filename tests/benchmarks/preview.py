"""Benchmark typing and scrolling under Xvfb in a 500-page DOCX, with formatting and the preview on.

python -m tests.benchmarks.preview
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QTextEdit

from app.documents.importer import ImportOptions, import_files
from app.editing import commands
from app.projects.catalog import get_project
from app.ui.application import get_application, launch_window
from app.ui.core.actions import Action
from app.ui.preview.outlines import OutlineCache
from app.ui.preview.pane import PreviewPane
from tests.benchmarks.editor import format_ms, run_event_loop, time_typing, wait_until
from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time
from tests.formatted_documents import build_formatted_docx
from tests.screen import start_virtual_display
from tm.store.database import Store
from tm.text.languages import LanguagePair

PAGE_COUNT, PARAGRAPHS_PER_PAGE = 500, 8  # With the heading, list, picture and table: about 350 words a page.
STEP_COUNT = 80


def measure_typing(window):
    baseline_editor = QTextEdit()
    baseline_editor.resize(500, 80)
    baseline_editor.show()
    baseline_times = time_typing(baseline_editor, 1, baseline_editor.clear)
    baseline_editor.close()
    session = window.context.session

    def enter_formatted_segment():
        window.context.go_to_segment([s.id for s in session.cache if len(s.source.codes) == 4][PAGE_COUNT // 2])
        commands.copy_source(session)

    times = time_typing(window.grid.target, 1, enter_formatted_segment)
    assert window.grid.target.hidden_offsets
    for name, summarise, target in (
        ("Key to paint, median", lambda t: statistics.median(t.latencies), "2x"),
        ("Key to paint, p95", lambda t: compute_percentile(t.latencies, 0.95), "2x"),
        ("GUI thread CPU, key to paint, median", lambda t: statistics.median(t.paint_cpu_times), ""),
        ("GUI thread CPU, all work per key, mean", lambda t: t.cpu_time_per_key, ""),
    ):
        seconds, baseline = summarise(times), summarise(baseline_times)
        comparison = f"Bare QTextEdit: {1000 * baseline:.2f} ms ({seconds / baseline:.1f}x)"
        print_row(name, f"{1000 * seconds:.2f} ms", comparison, target)


def measure_scrolling(application, window, pane):
    def turn_wheel(widget, step):
        point, delta = QPointF(50, 50), QPoint(0, -360)
        flags = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
        application.sendEvent(widget.viewport(), QWheelEvent(point, point, QPoint(), delta, *flags))

    order = window.context.session.cache.order
    stride = len(order) // STEP_COUNT
    for name, scroll in {
        "Grid, wheel": partial(turn_wheel, window.grid),
        "Grid, scroll bar over all pages": lambda step: window.grid.verticalScrollBar().setValue(step * stride),
        "Preview, wheel": partial(turn_wheel, pane.view),
        "Preview, scroll bar over all pages": lambda step: pane.scroll_bar.setValue(step * stride),
        "Go to a distant segment, in both": lambda step: window.context.go_to_segment(order[step * stride]),
    }.items():
        wall_times, cpu_times = [], []
        for step in range(STEP_COUNT):
            cpu_start = time.thread_time()
            with record_time(wall_times):
                scroll(step)
                pane.view.update_page()
                application.processEvents()
            cpu_times.append(time.thread_time() - cpu_start)
        figures = f"{format_ms(max(wall_times))} (CPU: {format_ms(max(cpu_times))})"
        print_row(f"{name}, worst step", figures, "", "100 ms")


def main():
    with tempfile.TemporaryDirectory() as directory, start_virtual_display() as variables:
        os.environ.update(variables)
        path = Path(directory, "manual.docx")
        path.write_bytes(build_formatted_docx(PAGE_COUNT, PARAGRAPHS_PER_PAGE))
        with Store(Path(directory, "store.db")) as store:
            import_files(store, [path], ImportOptions("Manual", languages=LanguagePair("en", "de")))
            application = get_application()
            window = launch_window(store)
            window.context.open_project(get_project(store, "Manual"))
            window.commands.trigger_action(Action.PREVIEW)
            session, pane = window.context.session, window.findChild(PreviewPane)
            wait_until(partial(window.findChild(OutlineCache).is_loaded, session.current.document_id), 50)
            wait_until(lambda: session.cache.is_fully_loaded and pane.view.page and pane.view.page.picture_keys, 50)
            run_event_loop(1)
            print(f"{len(session.cache):,} segments, {sum(segment.words for segment in session.cache):,} words\n")
            print_header()
            measure_typing(window)
            measure_scrolling(application, window, pane)
            print_row("Peak memory of the window", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
            window.close()
            sys.stdout.flush()
            application.shutdown()


if __name__ == "__main__":
    import app.main  # noqa: F401 (it sets the collector's thresholds, as for the real program)

    main()
