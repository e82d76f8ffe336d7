"""Encoding text as a model's SentencePiece pieces, and decoding it."""

import json
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import regex
from sentencepiece import SentencePieceProcessor

from mt_connectors.tags import Span

SPACE = "▁"
UNKNOWN = "<unk>"

_CHUNK = regex.compile(r"\S+")
_SYMBOL = regex.compile(r"[\p{S}\p{No}\p{Nl}\p{Lm}\p{Co}]")
_LOST_CAPITAL = regex.compile(rf"(?<!\p{{L}}){UNKNOWN}(\p{{Ll}}+)")
_ACCENTED_INITIALS = {"de": "äöü", "fr": "àâçèéêîôœ", "ro": "ăâîșşțţ"}  # Those that start words.
# Punctuation that a model may lack, and that it translates better in its plain form.
_PLAIN_FORMS = {
    **dict.fromkeys("“”„«»「」『』《》", '"'), **dict.fromkeys("‘’‚", "'"),
    **dict.fromkeys("‐‑–—", "-"), "。": ".", "、": ",", "\u00ad": "",
}  # fmt: skip


def read_tokens(directory: Path, side: str) -> list[str]:
    """Read the "source" or "target" vocabulary of a CTranslate2 directory."""
    path = min([*directory.glob("shared_vocabulary.*"), *directory.glob(f"{side}_vocabulary.*")])
    text = path.read_bytes().decode()
    if path.suffix == ".json":
        return list(json.loads(text))
    return regex.split(r"\r?\n", text.removesuffix("\n"))


class Vocabulary:
    """The tokeniser and tokens of a model's source or target side."""

    def __init__(self, directory: Path, side: str) -> None:
        self._tokeniser = SentencePieceProcessor(model_proto=(directory / f"{side}.spm").read_bytes())
        self.tokens = read_tokens(directory, side)
        self._token_set = frozenset(self.tokens)

    def __contains__(self, token: str) -> bool:
        return token in self._token_set

    def supports_character(self, character: str) -> bool:
        """Return whether `character` is neither unknown nor normalised away, as ² is to 2."""
        if character.isspace() or character in _PLAIN_FORMS:
            return True
        pieces = self._tokeniser.encode(character, out_type=str)
        if not pieces or not self._token_set.issuperset(pieces):
            return False
        return not _SYMBOL.match(character) or unicodedata.is_normalized("NFKC", character)

    def encode(self, text: str) -> list[str]:
        pieces: list[str] = self._tokeniser.encode(text, out_type=str)
        if self._token_set.issuperset(pieces):
            return pieces
        unknown_characters = "".join(set(pieces) - self._token_set)
        replacements = {
            ord(character): _PLAIN_FORMS[character] for character in unknown_characters if character in _PLAIN_FORMS
        }
        return list(self._tokeniser.encode(text.translate(replacements), out_type=str))

    def encode_with_spans(self, text: str) -> tuple[list[str], list[Span]]:
        """Return the pieces of `text`, and the span of each."""
        pieces, spans = [], []
        for chunk in _CHUNK.finditer(text):
            start = chunk.start()
            for piece in self.encode(chunk[0]):
                end = min(start + len(piece.lstrip(SPACE)), chunk.end())
                # A bare space belongs to the word that it starts.
                spans.append((min(start, chunk.end() - 1), max(end, min(start + 1, chunk.end()))))
                pieces.append(piece)
                start = end
        return pieces, spans

    def decode(self, pieces: Sequence[str], language: str = "") -> str:
        """Return the text, which may contain UNKNOWN and has a leading space if it starts a word."""
        data = b"".join(
            bytes.fromhex(piece[3:5]) if len(piece) == 6 and piece[:3] == "<0x" else piece.encode() for piece in pieces
        )
        text = data.decode(errors="ignore").replace(SPACE, " ")
        return _LOST_CAPITAL.sub(lambda match: self._restore_capital(match[1], language), text)

    def _restore_capital(self, rest: str, language: str) -> str:
        """Restore the likeliest initial of `rest`: a model with ö but no Ö outputs "<unk>ffnen"."""

        def score_letter(letter: str) -> float:
            return float(sum(map(self._tokeniser.get_score, self._tokeniser.encode(letter + rest))))

        initials = _ACCENTED_INITIALS.get(language)
        letters = [
            character for character in self._letters_without_capital if initials is None or character in initials
        ]
        return max(letters, key=score_letter, default="").upper() + rest

    @cached_property
    def _letters_without_capital(self) -> list[str]:
        letters = (token for token in self.tokens if len(token) == 1 and token.islower())
        return [character for character in letters if len(character.upper()) == 1 and character.upper() not in self]
