"""Reading user-written TOML files, such as studies, judging variants and typologies."""

import re
import tomllib
from pathlib import Path
from typing import Any

from tm.decoding import read_utf8_text
from tm.errors import InputError, add_path_to_errors


def read_toml(path: Path) -> dict[str, Any]:
    with add_path_to_errors(path):
        try:
            return tomllib.loads(read_utf8_text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            cause, _, location = str(error).partition(" (at ")
            line = int(match[0]) if (match := re.search(r"\d+", location)) else None
            raise InputError(f"it is not valid TOML ({cause})", line) from error
        except ValueError as error:  # Python refuses to read thousands of digits.
            raise InputError("a number in it is too long") from error
