"""The dialog for adding the links of alignments to their translation memories."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QRadioButton, QWidget

from app.bitext.model import LinkSelection
from app.bitext.units import UnitReport, add_alignments_to_memory
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from tm.records.bitext import Alignment

_LABELS = {
    LinkSelection.REVIEWED: "Only &reviewed links",
    LinkSelection.CONFIDENT: "Reviewed and &confident links",
    LinkSelection.ALL: "&All links, also uncertain and identical ones",
}
_NOTE = (
    "Units from links that you have not reviewed are labelled as aligned, and their matches carry a penalty."
    " Adding again after more corrections replaces the outdated units."
)


class AddToMemoryDialog(forms.Dialog):
    def __init__(
        self, shell: Shell, parent: QWidget, alignments: Sequence[Alignment], on_added: Callable[[], object]
    ) -> None:
        self.choices = {selection: QRadioButton(label) for selection, label in _LABELS.items()}
        names = ", ".join(dict.fromkeys(f"“{alignment.memory.name}”" for alignment in alignments))
        widgets = [forms.make_label(f"Add to {names}:", wrap=True), *self.choices.values()]
        super().__init__(
            parent,
            "Add to the translation memory",
            [*widgets, forms.make_label(_NOTE, muted=True, wrap=True)],
            self._start_job,
            "Add",
        )
        self.choices[LinkSelection.CONFIDENT].setChecked(True)
        self.choices[LinkSelection.CONFIDENT].setFocus()
        self._shell, self._parent, self._alignments, self._on_added = shell, parent, alignments, on_added

    def _start_job(self) -> None:
        shell, parent, on_added = self._shell, self._parent, self._on_added

        def show_reports(reports: list[UnitReport]) -> None:
            on_added()
            shell.context.resources_changed.emit()
            summary = f"{sum(report.added for report in reports):,} units added from {len(reports):,} alignments."
            details = "\n".join(map(str, reports))
            forms.show_message(parent, *((details, "") if len(reports) == 1 else (summary, details)))

        selection = next(selection for selection, button in self.choices.items() if button.isChecked())
        ids = [alignment.id for alignment in self._alignments]
        self.hide()  # The job's progress then appears over `parent`.
        work = partial(add_alignments_to_memory, shell.context.store, ids, selection)
        shell.tasks.run_job("Adding units", work, show_reports)
