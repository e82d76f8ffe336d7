"""Access to the released names that no external interface exposes.

This is the only module in this package that may change when internal code is moved or renamed.
Each function must keep returning the external names, and the keys of its tables must not change.
"""

import os
from pathlib import Path

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QDockWidget

from app.analysis import model
from app.documents import importer
from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.formats.registry import FORMATS
from app.handoff import receive
from app.projects import preferences
from app.qa import finding, registry
from app.qa.source import registry as source_checks
from app.research import package_file
from app.research.interchange import options
from app.research.log import event_classes
from app.research.measures import parameters, segment_activity, visits
from app.research.productivity import speed
from app.research.studies import definition, participation, review_project
from app.research.threshold import samples
from app.review import specification
from app.rules import effect
from app.suggestions import calibration
from app.terminology import extraction
from app.ui.core.actions import Action
from app.ui.qa.source.pane import SourcePane
from app.ui.review.errors import ErrorsPane
from app.ui.review.guidelines import GuidelinesPane
from app.ui.window import MainWindow
from mt_connectors.local import model_store
from mt_connectors.services import get_services
from resources import ROOT
from tests.app.research.recorded_session import SimulatedTranslator
from tests.app.research.studies.simulation import simulate_participation
from tests.conftest import Cli
from tm.records import engine, event, project, review, rule, segment, term
from tm.search import bands, cleaning
from tm.store.database import Store
from tm.store.projects import get_project
from tm.store.settings import load_settings, save_settings
from tm.text import tagged

_STRING_ENUMS = {
    "calibration arm": calibration.CalibrationArm,
    "cleaning rule": cleaning.CleaningRule,
    "code kind": tagged.CodeKind,
    "colour scheme": preferences.Theme,
    "finding severity": finding.Severity,
    "handoff conflict": receive.HoldReason,
    "import role": importer.ImportRole,
    "key class": event_classes.KeyClass,
    "log format": options.LogFormat,
    "match band": bands.Band,
    "model kind": model_store.ModelKind,
    "note kind": segment.NoteKind,
    "package kind": package_file.PackageKind,
    "parameter status": specification.ApprovalStatus,
    "pause band": visits.PauseBand,
    "pause position": visits.PausePosition,
    "prefill": project.Prefill,
    "productivity condition": segment_activity.StartCondition,
    "project task": project.Task,
    "rule position": rule.MatchPosition,
    "rule stage": rule.RuleStage,
    "rule verdict": effect.ChangeRating,
    "segment origin": segment.Origin,
    "segment side": segment.Side,
    "segment status": segment.Status,
    "shortcut preset": preferences.ShortcutPreset,
    "study assignment": definition.AssignmentMode,
    "study suggestions": definition.SuggestionMode,
    "term status": term.TermStatus,
    "threshold finding": samples.ThresholdFinding,
    "unmatched category": model.UnscoredCategory,
}
_INTEGER_ENUMS = {"event kind": event.KIND_NAMES, "change cause": event.CAUSE_NAMES, "key flag": event.FLAG_NAMES}
_SETTINGS_GROUPS = (
    model.Weights,
    calibration.CalibrationSettings,
    registry.CheckSettings,
    definition.StudyCondition,
    definition.StudyQuestion,
    definition.Study,
    definition.StudyText,
    parameters.MeasureParameters,
    engine.MtSettings,
    participation.ParticipantProgress,
    preferences.Preferences,
    speed.Cutoffs,
    project.UserSettings,
    project.ProjectSettings,
    review.ReviewSettings,
    review_project._StudyLink,
    source_checks.SourceSettings,
    extraction._DismissedTerms,
)


def _open_store():
    return Store(Path(os.environ["CAESURA_DB"]))


def create_cli():
    """The object that the `cli` fixture returns, for use outside pytest."""
    return Cli()


def get_source_root():
    """The checkout whose code is running."""
    return ROOT.parent


def get_string_enum_values():
    return {label: [member.value for member in enum] for label, enum in _STRING_ENUMS.items()}


def get_integer_enum_values():
    """For each enum, the stored number of each exported name."""
    return {label: {name: member.value for member, name in names.items()} for label, names in _INTEGER_ENUMS.items()}


def get_format_suffixes():
    return {file_format.name: list(file_format.suffixes) for file_format in FORMATS}


def get_service_kinds():
    return list(get_services())


def get_default_shortcuts():
    """The keys in each preset, by the action id under which custom shortcuts are stored."""
    shortcuts = {
        action.value.id: {preset.value: action.get_preset_keys(preset) for preset in preferences.ShortcutPreset}
        for action in Action
    }
    # The changelog lists this change of a default: Ctrl+I now applies italic.
    shortcuts["IMPORT"] = {name: keys.replace("Ctrl+Shift+O", "Ctrl+I") for name, keys in shortcuts["IMPORT"].items()}
    return shortcuts


def get_dock_titles():
    """Dock titles by object name, which identifies a dock in a saved layout."""
    application = QApplication.instance() or QApplication([])
    with _open_store() as store:
        window = MainWindow(store)
        for pane_class in (ErrorsPane, GuidelinesPane, SourcePane):  # Created on first use.
            pane_class(window)
        titles = {d.objectName(): d.windowTitle() for d in window.findChildren(QDockWidget)}
        window.close()
        window.deleteLater()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    released_titles = {"Matches": "Suggestions", "QA": "Checks"}
    return {name: released_titles.get(title, title) for name, title in titles.items()}


def load_and_save_settings():
    """Load every settings group from the store's global scope and save it unchanged."""
    with _open_store() as store, store.begin_write() as connection:
        for group in _SETTINGS_GROUPS:
            save_settings(connection, load_settings(connection, group))


def replace_and_confirm(project_name, old_text, new_text, segment_count):
    """Replace `old_text` in the first `segment_count` targets, and confirm each of them."""
    with _open_store() as store:
        with store.begin_read() as connection:
            opened_project = get_project(connection, project_name)
        session = EditSession(store, opened_project)
        for segment_id in list(session.cache.order)[:segment_count]:
            session.enter_segment(segment_id)
            start = session.current.target.mask_codes().index(old_text)
            replacement = tagged.TaggedText.of(new_text)
            commands.insert_text(session, start, start + len(old_text), replacement, event.ChangeCause.PASTE)
            confirm_segment(session)
        session.close()


def simulate_translation(project_name):
    """Record simulated work on the first three segments, with every cause and key flag."""
    with _open_store() as store:
        with store.begin_read() as connection:
            opened_project = get_project(connection, project_name)
        with SimulatedTranslator(store, opened_project) as session:
            with store.begin_write() as connection:
                save_settings(connection, project.UserSettings("Translator", "P01"))
            session.enter_segment(1)
            session.apply_suggestion("Drücke {1>Sichern<1} jetzt{2}.", delay_ms=30)
            session.move_caret(15, delay_ms=1500)
            session.press_backspace(7)
            session.type_text("Speichern")
            session.confirm_segment(700)
            session.enter_segment(2)
            session.apply_suggestion("Die Summe ist vier.", segment.Origin.TM, 85, rank=1)
            session.type_text("Ja ", delay_ms=3000)
            session.confirm_segment()
            session.enter_segment(3)
            session.compose_text(["o"], "ö", delay_ms=2500)
            session.lose_focus(60_000)
            session.session.set_paused(True)
            session.advance_clock(9000)
            session.session.set_paused(False)
            for flag in event.EventFlag:
                session.press_key("Left", flags=flag)
            for cause in event.ChangeCause:
                session.advance_clock(100)
                session.replace_text(0, 0, "x", cause)
            session.confirm_segment()


def complete_study(study_directory, participant):
    """Work through a participant's package, and return the path of the result file."""
    return simulate_participation(study_directory.absolute(), participant)
