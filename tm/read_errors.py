"""Input errors that the user can resolve with a read option."""

from typing import override

from tm.errors import InputError


class ReadOptionError(InputError):
    """The message ends with `hint`, which names the option. A dialog can show `cause` alone."""

    hint = ""

    @override
    def __str__(self) -> str:
        return f"{super().__str__().removesuffix('.')}; {self.hint}."


class EncodingError(ReadOptionError):
    """A text file does not decode in the selected encoding."""

    hint = "save it as UTF-8, or name its encoding with --encoding (Encoding in the window)"


class UnknownStatusError(ReadOptionError):
    """A term status is neither a known value nor in the user's status map."""

    hint = "correct it, or map it with --status VALUE=STATUS (Term statuses in the window)"
