"""The review user interface. Widgets are created only when a project uses them."""

from functools import cached_property

from app.projects.settings import load_settings
from app.review.configuration import has_review_config
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.view_policy import BLIND_REVIEW_POLICY, UNRESTRICTED_POLICY, DockId
from app.ui.widgets.forms import make_label
from tm.records.project import Task
from tm.records.review import ReviewSettings
lazy from app.ui.review.agreement import AgreementDialog
lazy from app.ui.review.errors import ErrorsPane
lazy from app.ui.review.guidelines import GuidelinesPane
lazy from app.ui.review.specification import SpecificationDialog


class _ReviewController:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._blind_indicator = shell, make_label("Blind review")
        shell.statusBar().addPermanentWidget(self._blind_indicator)
        self._blind_indicator.hide()

    @cached_property
    def errors(self) -> ErrorsPane:
        return ErrorsPane(self._shell)

    @cached_property
    def guidelines(self) -> GuidelinesPane:
        return GuidelinesPane(self._shell)

    def set_blind(self, is_blind: bool) -> None:
        self._shell.context.set_view_policy(BLIND_REVIEW_POLICY if is_blind else UNRESTRICTED_POLICY)
        self._blind_indicator.setVisible(is_blind)

    def on_opened(self) -> None:
        project_id = self._shell.context.session.project.id
        is_blind = load_settings(self._shell.context.store, ReviewSettings, project_id).blind
        typology = has_review_config(self._shell.context.store, project_id, "typology")
        guidelines = has_review_config(self._shell.context.store, project_id, "guidelines")
        for pane in self._shell.docks.panes:  # The saved layout may be another project's.
            if not {DockId.ERRORS: typology, DockId.GUIDELINES: guidelines}.get(DockId(pane.objectName()), True):
                pane.hide()
        self.set_blind(is_blind)
        if typology and self._shell.context.session.settings.task is Task.REVISE:
            self.errors.show_pane(focus=False)
        elif typology:
            self.errors.refresh()
        if guidelines:
            self.guidelines.show_pane(focus=False)


def install(shell: Shell) -> None:
    review = _ReviewController(shell)
    shell.commands.bind_action(Action.MARK_ERROR, lambda: review.errors.mark_selection())
    shell.commands.bind_action(Action.ERRORS, lambda: review.errors.show_pane())
    shell.commands.bind_action(Action.SPECIFICATION, lambda: SpecificationDialog(shell).open())
    shell.commands.bind_action(Action.AGREEMENT, lambda: AgreementDialog(shell).open())
    shell.commands.bind_action(Action.GUIDELINES, lambda: review.guidelines.show_pane())
    shell.context.project_opened.connect(lambda: review.on_opened())
    shell.context.project_closed.connect(lambda: review.set_blind(False))
