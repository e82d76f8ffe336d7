"""The models directory: one subdirectory per installed engine, described by a model card."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, override
from urllib.parse import unquote

import msgspec
import platformdirs
import regex
from msgspec import field

from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.schemas import ClosedSchema, convert_data, decode_json
from tm.text.languages import LanguagePair, parse_subtags
lazy from mt_connectors.local.language_matching import find_best_language, find_source_language, find_target_language

type Tokens = Sequence[str]

MODEL_SUFFIXES = (".zip", ".argosmodel", ".tmx")
CARD_FILE = "caesura.json"
PIVOT_LANGUAGE = "en"
PIVOT_SUFFIX = "-via-en"  # Ends the name of a pivot engine.
PIVOT_DIRECTORIES = ("first", "second")  # The models inside a pivot engine's directory.

_STAMP_PREFIX = "2:"  # Absent from installs by the release with store format 1.
_NAME = regex.compile(r"\w(?:[\w .+()@-]{0,78}[\w+)])?")
_REGIONAL_MODELS = {("fa", "AF"), ("sw", "CD"), ("sr", "ME"), ("pa", "PK"), ("az", "IR"), ("uz", "AF")}
_STALE_INSTALL_SECONDS = 24 * 3600  # The age at which an unfinished install is deleted.


class ModelKind(StrEnum):
    """Members are in the default order in which a project queries engines."""

    PREPARED = "prepared"
    OPUS_MT = "opus-mt"
    ARGOS = "argos"
    CTRANSLATE2 = "ctranslate2"
    PIVOT = "pivot"
    T5 = "t5"


class ModelCard(ClosedSchema, frozen=True):
    """A model's languages, and the control tokens that select them."""

    kind: ModelKind = field(name="kind")
    sources: Mapping[str, Tokens] = field(name="sources")  # Per language, the tokens before the input.
    targets: Mapping[str, Tokens] = field(name="targets")
    starts: Mapping[str, Tokens] = field(name="starts", default_factory=dict)  # Before the output.
    end: Tokens = field(name="end", default=())  # After the input.


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    directory: Path
    card: ModelCard
    stamp: str  # Differs between two installs under one name.

    def matches_stamp(self, stamp: str) -> bool:
        """Whether `stamp` identifies this install. An empty one matches any format-1 install."""
        return stamp == self.stamp if stamp else not self.stamp.startswith(_STAMP_PREFIX)

    def find_route(self, languages: LanguagePair) -> LanguagePair | None:
        """Return the model's language tags that best fit `languages`, or None."""
        source = find_source_language(self.card.sources, languages.source)
        find_target = find_best_language if self.card.kind is ModelKind.PREPARED else find_target_language
        target = find_target(self.card.targets, languages.target)
        return LanguagePair(source, target) if source and target else None

    @property
    def languages(self) -> str:
        pivot = [PIVOT_LANGUAGE] * (self.card.kind is ModelKind.PIVOT)
        sources, targets = (_format_languages(list(tags)) for tags in (self.card.sources, self.card.targets))
        return " → ".join([sources, *pivot, targets])

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.directory.rglob("*") if path.is_file())


class PivotAvailableError(CaesuraError):
    """A language pair has no usable model, but `pivot_name` installs two that translate through English."""

    def __init__(self, cause: str, pivot_name: str) -> None:
        super().__init__(cause, pivot_name)
        self.cause, self.pivot_name = cause, pivot_name

    @override
    def __str__(self) -> str:
        return f"{self.cause} To translate through English with two models, install {self.pivot_name}."


def get_models_directory() -> Path:
    override = os.environ.get("CAESURA_MODELS")
    return Path(override or platformdirs.user_data_path("caesura", appauthor=False) / "models")


def get_legacy_directory() -> Path | None:
    """Return the models directory of release 0.1.0, if it exists and is not the current one."""
    if os.environ.get("CAESURA_MODELS"):
        return None
    path = platformdirs.user_cache_path("caesura", appauthor=False) / "models"
    return path if path.is_dir() and path.resolve() != get_models_directory().resolve() else None


def list_model_roots() -> list[Path]:
    """Return the directories to search for models, in order."""
    return list(filter(None, (get_models_directory(), get_legacy_directory())))


def read_model(directory: Path) -> Model:
    data = decode_json((directory / CARD_FILE).read_bytes(), dict[str, Any], CARD_FILE)
    stamp = convert_data(data.pop("stamp", None), str, CARD_FILE)
    return Model(directory.name, directory, convert_data(data, ModelCard, CARD_FILE), stamp)


def write_card(directory: Path, card: ModelCard) -> Model:
    """Write `card` with a new stamp, which makes `directory` a model."""
    model = Model(directory.name, directory, card, _STAMP_PREFIX + secrets.token_hex(8))
    (directory / CARD_FILE).write_text(json.dumps(msgspec.to_builtins(card) | {"stamp": model.stamp}))
    return model


def list_installed_models() -> dict[str, Model]:
    """Return the models by name, in default order. Skip directories without a valid card."""
    models = {}
    for root in reversed(list_model_roots()):  # The legacy one first, so that a concurrent move hides no model.
        for path in root.glob(f"[!.]*/{CARD_FILE}"):
            with suppress(OSError, InputError):
                models[path.parent.name] = read_model(path.parent)
    return dict(sorted(models.items(), key=lambda item: (list(ModelKind).index(item[1].card.kind), item[0])))


def get_default_name(source: str) -> str:
    name = unquote(source.rstrip("/\\").replace("\\", "/").rpartition("/")[2])
    if Path(source).is_dir():
        name = Path(source).resolve().name
    name = name.rpartition(".")[0] if name.lower().endswith(MODEL_SUFFIXES) else name
    return regex.sub(r"[^\w .+()@-]+", "-", name)[:80].strip(" .-(@").lstrip("+)")


def get_opus_mt_name(languages: LanguagePair) -> str:
    """Return the name that downloads the best model, with only the subtags models use."""

    def format_code(tag: str) -> str:
        language, script, region = parse_subtags(tag)
        return "_".join(
            filter(None, (language, script or region * ((language, region) in _REGIONAL_MODELS or language == "pt")))
        )

    return f"opus-mt-{format_code(languages.source)}-{format_code(languages.target)}"


def check_model_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise CaesuraError(f"“{name}” cannot name an engine; use up to 80 letters, digits, spaces and hyphens.")


@contextmanager
def create_staging_directory(root: Path | None = None) -> Iterator[Path]:
    """Yield a hidden directory in `root`, by default beside the models, so that installing it is one rename."""
    root = root or get_models_directory()
    staging_directory = root / f".draft-{secrets.token_hex(6)}"
    with add_path_to_errors(root):
        for path in root.glob(".draft-*"):
            if time.time() - path.stat().st_mtime > _STALE_INSTALL_SECONDS:
                shutil.rmtree(path, ignore_errors=True)
        staging_directory.mkdir(parents=True)
    try:
        yield staging_directory
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)


def publish_model(staging_directory: Path, name: str, card: ModelCard) -> Model:
    """Rename `staging_directory` to the model `name`, replacing any earlier install."""
    check_model_name(name)
    directory = get_models_directory() / name
    with add_path_to_errors(directory), create_staging_directory() as trash_directory:
        stamp = write_card(staging_directory, card).stamp
        if (directory / CARD_FILE).exists():
            directory.rename(trash_directory / name)
        elif directory.exists():
            raise CaesuraError(f"{directory} holds other files; choose another name.")
        staging_directory.rename(directory)
    if (root := get_legacy_directory()) and (root / name / CARD_FILE).exists():
        remove_directory(root / name, root)
    return Model(name, directory, card, stamp)


def remove_model(model: Model) -> None:
    remove_directory(model.directory, model.directory.parent)


def remove_directory(directory: Path, root: Path) -> None:
    """Atomically remove `directory`, which is inside the models directory `root`."""
    with add_path_to_errors(directory), create_staging_directory(root) as trash_directory:
        directory.rename(trash_directory / directory.name)


def _format_languages(languages: Sequence[str], limit: int = 5) -> str:
    rest = f" and {len(languages) - limit} more" if len(languages) > limit else ""
    return ", ".join(languages[:limit]) + rest
