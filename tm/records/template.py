"""A client template, from which new projects take their setup."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tm.records.memory import Attachment
from tm.records.term import TermAttachment


@dataclass(frozen=True, slots=True)
class Template:
    id: int = 0  # 0 until it is saved.
    name: str = ""
    client: str = ""
    source_language: str = ""
    target_languages: tuple[str, ...] = ()
    memories: tuple[Attachment, ...] = ()
    term_bases: tuple[TermAttachment, ...] = ()
    settings: Mapping[str, Mapping[str, Any]] = frozendict()  # Stored values by settings group.
    consents: Mapping[str, str] = frozendict()  # The approved host by MT service name.
