"""A project's engine selection, and the services that the user has added."""

from dataclasses import dataclass
from enum import StrEnum

from tm.errors import CaesuraError
from tm.records.settings import declare_setting, declare_stored

MAX_INSTRUCTION_LENGTH = 4000


class Formality(StrEnum):
    DEFAULT = "default"
    FORMAL = "formal"
    INFORMAL = "informal"


def normalise_instructions(text: str) -> str:
    if len(text := text.strip()) > MAX_INSTRUCTION_LENGTH:
        raise CaesuraError(f"The instructions have {len(text):,} characters; the limit is {MAX_INSTRUCTION_LENGTH:,}.")
    return text


@dataclass(frozen=True, slots=True)
class MtSettings:
    GROUP = "machine"

    # Until the user selects engines, a project uses the neural models for its languages. Listing a
    # remote engine here does not enable it: that requires consent for its host.
    has_selection: bool = declare_stored("chosen", False)
    engines: tuple[str, ...] = declare_stored("engines", ())
    # Name and install stamp of each prepared MT that the project chose. Another client's file
    # installed under that name has another stamp. An empty stamp matches a format-1 install.
    prepared_stamps: tuple[tuple[str, str], ...] = declare_stored("prepared_stamps", ())
    use_match: bool = declare_setting(
        "use_match",
        True,
        "Also translate with the best match as context",
        "A model on this machine adds a suggestion that follows the match's wording.",
    )
    completion: bool = declare_setting(
        "completion", True, "Complete from MT while typing", "A model on this machine continues your text in grey."
    )
    mark_low_confidence: bool = declare_setting(
        "mark_doubtful", False, "Mark doubtful words", "Words that the model was unsure of. It is only a weak hint."
    )
    formality: Formality = declare_setting(
        "formality",
        Formality.DEFAULT,
        "Formality",
        "How DeepL and chat models address the reader.",
        choices={
            Formality.DEFAULT: "The service's default",
            Formality.FORMAL: "Formal",
            Formality.INFORMAL: "Informal",
        },
    )
    instructions: str = declare_setting(
        "instructions",
        "",
        "Instructions",
        "For chat models: the subject, audience or style.",
        normalise=normalise_instructions,
    )
    send_terms: bool = declare_setting(
        "send_terms", True, "Send the terms in a segment", "To DeepL, LibreTranslate and chat models."
    )
    send_context: bool = declare_setting(
        "send_context", True, "Send neighbouring segments", "To chat models, with their confirmed translations."
    )
    send_matches: bool = declare_setting(
        "send_matches",
        False,
        "Send matches from all attached translation memories",
        "To chat models on the internet. If off, they get only matches that were translated in this project.",
    )


@dataclass(frozen=True, slots=True)
class SavedService:
    """A stored service configuration. Its API key is never stored."""

    name: str
    kind: str
    url: str = ""
    model: str = ""
    region: str = ""
