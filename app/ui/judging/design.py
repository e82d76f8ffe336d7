"""The dialog that creates a judgement task."""

from collections.abc import Callable
from functools import partial
from typing import override

from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox

from app.metrics.statistics import compute_sample_size
from app.research.judging.design import CreatedTask, TaskDesign, create_judgement_task, parse_judge_codes
from app.research.judging.variants import TaskVariant, find_variant, load_built_in_variants
from app.ui.core.shell import Shell
from app.ui.judging.task_dialog import TaskDialog
from app.ui.judging.texts import TextsForm, build_directory_field
from app.ui.widgets.forms import make_button, make_label, make_row, name_widget, show_message
from tm.errors import CaesuraError
from tm.progress import Progress


class DesignDialog(TaskDialog):
    def __init__(self, shell: Shell) -> None:
        self._variants: list[TaskVariant] = list(load_built_in_variants().values())
        self.variant = name_widget(QComboBox(), "Kind of task")
        self.variant.addItems([variant.title for variant in self._variants])
        self.variant.setCurrentIndex(list(load_built_in_variants()).index("quality"))
        self._description_label = make_label(muted=True, wrap=True)
        self.highlight = QLineEdit()
        self.title = QLineEdit(placeholderText="Optional; the judges see it")
        self.judges = QLineEdit("4")
        self.sample = QSpinBox(maximum=1_000_000, suffix=" lines")
        self.sample.setSpecialValueText("All lines")
        self.repeats = QSpinBox(maximum=100, value=10, suffix="% of the items")
        self.seed = QSpinBox(maximum=10**9)
        self.seed.setSpecialValueText("A new one")
        self.directory = build_directory_field(shell.files, "A folder for the task")
        self.form = form = TextsForm(shell, for_judging=True)
        variant_row = make_row(self.variant, make_button("Your own…", self._add_variant))
        variant_row.setFocusProxy(self.variant)
        form.add_row("&Kind", variant_row)
        form.add_row("", self._description_label)
        form.add_row("&Highlight", self.highlight)
        form.add_row("T&itle", self.title)
        form.add_row("&Judges", self.judges, "How many, or their codes between commas.")
        form.add_row("Sa&mple", self.sample, f"{compute_sample_size(0.05)} lines give shares to within 5 points.")
        form.add_row("R&epeat", self.repeats)
        form.add_row("See&d", self.seed)
        form.add_row("&Folder", self.directory)
        super().__init__(shell, "Make a judgement task", [form], "Make packages")
        self.variant.currentIndexChanged.connect(self._show_variant_description)
        self._show_variant_description()

    @override
    def build_work(self) -> Callable[[Progress], CreatedTask]:
        texts, variant = self.form.get_texts(), self._variants[self.variant.currentIndex()]
        if not self.directory.path:
            raise CaesuraError("Choose a folder for the packages and your key.")
        design = TaskDesign(
            variant,
            parse_judge_codes(self.judges.text()),
            self.title.text().strip(),
            self.sample.value(),
            repeats=self.repeats.value(),
            highlight=self.highlight.text(),
            seed=self.seed.value() or None,
        )
        return partial(create_judgement_task, self.directory.path, texts, design)

    @override
    def on_success(self, result: CreatedTask) -> None:
        self.done(self.DialogCode.Accepted)
        show_message(self.shell, str(result))

    def _add_variant(self) -> None:
        for path in self.shell.files.choose_files("Open a variant", "Variant (*.toml)")[:1]:
            self._variants.append(find_variant(str(path)))
            self.variant.addItem(self._variants[-1].title)
            self.variant.setCurrentIndex(len(self._variants) - 1)

    def _show_variant_description(self) -> None:
        variant = self._variants[self.variant.currentIndex()]
        hint = "Or put [[ and ]] in the source" if variant.highlight else "Optional"
        self.highlight.setPlaceholderText(f"A regular expression. {hint}.")
        self._description_label.setText(" ".join(question.prompt for question in variant.questions))
