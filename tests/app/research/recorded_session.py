"""A simulated translator that drives a real `EditSession` with a test-controlled clock."""

from dataclasses import replace

from app.editing.session import EditSession
from app.projects.lifecycle import create_project_with_memory
from app.recording.clock import Clock
from app.research.log.model import load_log
from app.research.measures.parameters import DEFAULT_PARAMETERS
from app.research.measures.tables import LEVELS, MeasureTables
from tm.records.event import NO_FLAGS, ChangeCause, EventKind
from tm.records.project import Document, ProjectSettings, UserSettings
from tm.records.segment import Anchor, Origin, Provenance, Segment
from tm.records.suggestion import Suggestion
from tm.store.projects import add_document
from tm.store.segments import add_segments
from tm.store.settings import save_settings
from tm.store.staging import open_staging
from tm.text.edits import Edit
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText
from tm.text.words import count_words

LANGUAGE_PAIR = LanguagePair("en", "de")


def make_project(store, sources, name="job", document_name="secret-client/manual.xlf"):
    with open_staging(store) as staging_id:
        with store.begin_write() as connection:
            project = create_project_with_memory(connection, name, staging_id)
        document = Document(0, project.id, document_name, "xliff", LANGUAGE_PAIR, "/home/account/manual.xlf")
        document_id = add_document(store, document, b"", staging_id)
        texts = map(TaggedText.parse, sources)
        segments = [
            Segment(0, document_id, Anchor(str(n), n, paragraph="p"), LANGUAGE_PAIR, text, words=count_words(text))
            for n, text in enumerate(texts)
        ]
        with store.begin_write() as connection:
            add_segments(connection, segments)
    return project


def compute_rows(store, project, level="segments", parameters=DEFAULT_PARAMETERS):
    with store.begin_read() as connection:
        return list(LEVELS[level](MeasureTables(load_log(connection, project.id), parameters)))


class SimulatedTranslator:
    """Each action first advances the clock by `delay_ms` milliseconds."""

    def __init__(self, store, project, participant="P01", **settings):
        with store.begin_write() as connection:
            save_settings(connection, UserSettings("Account Name", participant))
            save_settings(connection, ProjectSettings(**settings), project.id)
        self.now_ms = 0
        self.session = EditSession(store, project)
        self.session.recorder.clock = Clock(lambda: self.now_ms)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.session.close()

    @property
    def text(self):
        return self.session.current.target

    def advance_clock(self, milliseconds):
        self.now_ms += milliseconds

    def enter_segment(self, number, delay_ms=0):
        self.advance_clock(delay_ms)
        self.session.enter_segment(self.session.cache.get_at(number - 1).id)

    def apply_suggestion(self, text, origin=Origin.MT, match=None, rank=None, delay_ms=0, best_match=None):
        self.advance_clock(delay_ms)
        provenance = Provenance(origin, match, "Acme engine")
        detail = {"suggestions": [provenance.detail | {"target": text}], "best_match": best_match or match}
        self.session.record_event(EventKind.SHOWN, detail=detail)
        self.session.apply_suggestion(Suggestion(TaggedText.parse(text), provenance), rank)

    def press_key(self, key, delay_ms=100, flags=NO_FLAGS):
        self.advance_clock(delay_ms)
        self.session.record_event(EventKind.KEY_DOWN, key=key, flags=flags)

    def move_caret(self, offset, delay_ms=100):
        self.press_key("Left", delay_ms)
        self.session.caret = offset
        self.session.record_event(EventKind.CARET, offset=offset, anchor=offset)

    def replace_text(self, start, end, text, cause):
        inserted = TaggedText.parse(text) if text else EMPTY
        self.session.apply_edit(Edit(start, self.text[start:end], inserted), cause)

    def type_text(self, text, delay_ms=100, interval_ms=100):
        for index, character in enumerate(text):
            self.press_key(character, interval_ms if index else delay_ms)
            self.replace_text(self.session.caret, self.session.caret, character, ChangeCause.TYPING)
            self.session.record_event(EventKind.KEY_UP, key=character)

    def press_backspace(self, count=1, delay_ms=100, interval_ms=100):
        for index in range(count):
            self.press_key("Backspace", interval_ms if index else delay_ms)
            self.replace_text(self.session.caret - 1, self.session.caret, "", ChangeCause.DELETE)

    def compose_text(self, preedits, text, delay_ms=100):
        for index, preedit in enumerate(preedits):
            self.advance_clock(100 if index else delay_ms)
            self.session.record_event(EventKind.PREEDIT, offset=self.session.caret, inserted=TaggedText.of(preedit))
        self.advance_clock(100)
        self.replace_text(self.session.caret, self.session.caret, text, ChangeCause.INPUT_METHOD)

    def lose_focus(self, duration_ms, delay_ms=100):
        self.advance_clock(delay_ms)
        self.session.record_event(EventKind.FOCUS_OUT)
        self.advance_clock(duration_ms)
        self.session.record_event(EventKind.FOCUS_IN)

    def confirm_segment(self, delay_ms=100):
        self.advance_clock(delay_ms)
        before = self.session.current
        confirmed_segment = replace(before, status=self.session.settings.task.confirmed_status)
        self.session.apply_changes("confirmation", [(before, confirmed_segment)])


def create_varied_project(store):
    """Record two sessions with tags, emoji, IME, formulas, a newline, Pause and focus loss."""
    sources = ["Press {1>Save<1} now.", "Good morning.", "The sum is three.", "Never visited."]
    project = make_project(store, sources)
    with SimulatedTranslator(store, project) as translator:
        translator.enter_segment(1)
        translator.apply_suggestion("Drücke {1>Sichern<1} jetzt.", delay_ms=30)
        translator.move_caret(15, delay_ms=1500)
        translator.press_backspace(7)
        translator.type_text("Speichern 👍🏽")
        translator.confirm_segment(700)
        translator.enter_segment(2)
        translator.compose_text(["o", "おは", "おはよう"], "お早う", delay_ms=2500)
        translator.lose_focus(60_000)
        translator.type_text('\n"<&>', delay_ms=900)
        translator.session.set_paused(True)
        translator.advance_clock(600_000)
        translator.session.set_paused(False)
        translator.replace_text(0, 1, "Geheim\x0b", ChangeCause.PASTE)
        translator.confirm_segment()
    with SimulatedTranslator(store, project) as translator:
        translator.enter_segment(3, delay_ms=400)
        translator.apply_suggestion("Die Summe ist vier.", Origin.TM, 85)
        translator.type_text("=1+2-'@ ", delay_ms=3000)
        translator.advance_clock(100)
        translator.session.record_event(
            EventKind.OFFERED, offset=8, inserted=TaggedText.of("Gesamt "), detail={"origin": "term"}
        )
        translator.session.record_event(EventKind.TAKEN, detail={"origin": "term", "completion": True})
        translator.replace_text(8, 8, "Gesamt ", ChangeCause.COMPLETION)
        translator.confirm_segment()
        translator.enter_segment(1)
        translator.move_caret(len(translator.text), delay_ms=800)
        translator.replace_text(len(translator.text), len(translator.text), "{2}", ChangeCause.TAG)
        translator.confirm_segment()
    return project
