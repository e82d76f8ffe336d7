"""CPU time of the alignment editor's commands on a book, against a short document.

Run `python -m tests.benchmarks.alignment_editor`.
"""

import os
import resource
import tempfile
import time
from pathlib import Path
from statistics import median

from app.bitext import corrections, storage
from app.bitext.model import Bitext
from app.bitext.session import BitextSession
from app.ui.application import get_application, launch_window
from app.ui.bitext.editor import AlignmentEditor
from tests.app.bitext.documents import make_link
from tests.benchmarks.report import print_header, print_row
from tm.store.database import Store
from tm.text.languages import LanguagePair

_LINK_COUNTS = (6000, 300)


def measure_editor(window, link_count):
    """Return the median CPU seconds of the GUI thread for each command, including the repaint."""
    application, store, samples = get_application(), window.context.store, {}
    links = [
        make_link(
            [f"Open {{1>valve {n}<1}} slowly and wait until the gauge shows a steady pressure."],
            [f"Öffnen Sie {{1>Ventil {n}<1}} langsam und warten Sie, bis der Druck gleich bleibt."],
            n * 7919 % 1000 / 1000,
        )
        for n in range(link_count)
    ]
    (alignment_id,) = storage.save_bitexts(store, "M", [Bitext("a", "b", LanguagePair("en", "de"), links)])

    def measure(name, command):
        start = time.thread_time()
        command()
        application.processEvents()
        samples.setdefault(name, []).append(time.thread_time() - start)

    loaded = []
    measure("Load", lambda: loaded.extend(storage.load_alignment(store, alignment_id)))
    session = BitextSession(*loaded)
    editor = AlignmentEditor(window, window, session)
    measure("Open", editor.start)
    table = editor.table
    for _ in range(15):
        measure("Next row", lambda: table.go_to_cell(min(table.row + 1, len(session.links) - 2), 1))
        measure("Merge", lambda: editor.apply_correction(corrections.merge_with_next(session.links, table.row)))
        measure("Confirm and go on", editor.confirm_link)
    editor.reject()
    while session.unsaved_splices:
        time.sleep(0.01)
        application.processEvents()
    return {name: median(values) for name, values in samples.items()}


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    get_application()
    with tempfile.TemporaryDirectory() as directory, Store(Path(directory, "store.db")) as store:
        window = launch_window(store)
        book, baseline = (measure_editor(window, count) for count in _LINK_COUNTS)
        window.close()
    print_header()
    for name, seconds in book.items():
        print_row(f"{name}, 6,000 links", f"{1000 * seconds:.0f} ms", f"{1000 * baseline[name]:.0f} ms at 300 links")
    print_row("Peak memory", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
