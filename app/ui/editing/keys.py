"""Converts Qt key events to the key names, flags and chords used by the log and shortcuts."""

from PySide6.QtCore import QKeyCombination, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.records.event import NO_FLAGS, EventFlag

_MODIFIER = Qt.KeyboardModifier
_FLAGS = {
    _MODIFIER.ShiftModifier: EventFlag.SHIFT,
    _MODIFIER.ControlModifier: EventFlag.CONTROL,
    _MODIFIER.AltModifier: EventFlag.ALT,
    _MODIFIER.MetaModifier: EventFlag.META,
}
_CHORD_MASK: int = ~(_MODIFIER.KeypadModifier | _MODIFIER.GroupSwitchModifier).value
_ENTER, _RETURN = int(Qt.Key.Key_Enter), int(Qt.Key.Key_Return)
_KEY_NAMES = {key.value: key.name.removeprefix("Key_") for key in Qt.Key}


def get_key_name(event: QKeyEvent) -> str:
    """Return the character that the key types, or else the key's name."""
    text = event.text()
    if text and (text.isprintable() or text[0] >= "\xa0") and not FORBIDDEN_CHARACTERS.search(text):
        return text
    key = event.key()
    return chr(key) if 0x20 <= key <= 0xFFFF and chr(key).isprintable() else _KEY_NAMES.get(key, "unknown")


def get_key_flags(event: QKeyEvent) -> EventFlag:
    flags = EventFlag.REPEAT if event.isAutoRepeat() else NO_FLAGS
    if modifiers := event.modifiers():
        for modifier, flag in _FLAGS.items():
            if modifiers & modifier:
                flags |= flag
    return flags


def get_chord(event: QKeyEvent) -> int:
    """Return the key code combined with its modifiers. Keypad Enter maps to Return."""
    key_chord = event.keyCombination().toCombined() & _CHORD_MASK
    return key_chord - _ENTER + _RETURN if event.key() == _ENTER else key_chord


def is_text_chord(key_chord: int) -> bool:
    """Return whether `key_chord` is a character key, alone or with Shift."""
    return bool(key_chord & ~_MODIFIER.ShiftModifier.value < Qt.Key.Key_Escape.value)


def parse_chords(keys: str) -> list[int]:
    """Parse `keys`, a shortcut list in the action table's format, into chords."""
    sequences = QKeySequence.listFromString(keys)
    combinations: list[QKeyCombination] = [item[0] for item in sequences if not item.isEmpty()]  # type: ignore[index]
    return [combination.toCombined() for combination in combinations]
