"""The markers of numbered lists."""

from app.formats.structure import MAX_LEVEL

BULLET = "•"
_ROMAN_DIGITS = (
    (1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"),
    (9, "ix"), (5, "v"), (4, "iv"), (1, "i"),
)  # fmt: skip
_MAX_SPELLED_NUMBER = 3999


class ListCounter:
    """The current item number at each level of one list."""

    def __init__(self) -> None:
        self.numbers: list[int | None] = [None] * MAX_LEVEL

    def count_item(self, level_index: int, start: int = 1) -> int:
        """Advance the 0-based level `level_index`, reset deeper levels and return the item's number."""
        previous = self.numbers[level_index]
        number = start if previous is None else previous + 1
        self.numbers[level_index:] = [number, *[None] * (MAX_LEVEL - level_index - 1)]
        return number


def format_number(number: int, style: str) -> str:
    """Return `number` in `style`: "a", "A", "i", "I", or decimal for any other value."""
    if style not in ("a", "A", "i", "I") or not 0 < number <= _MAX_SPELLED_NUMBER:
        return str(number)
    if style in "aA":
        repeat_count, letter_index = divmod(number - 1, 26)
        return chr(ord(style) + letter_index) * (repeat_count + 1)
    text = ""
    for value, digits in _ROMAN_DIGITS:
        repeat_count, number = divmod(number, value)
        text += digits * repeat_count
    return text.upper() if style == "I" else text
