"""Review configuration (typology, specification, guidelines) as built-in or user TOML files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol

import msgspec
from msgspec import Meta
lazy import tomlkit

from resources import ROOT
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.exchange.toml import read_toml
from tm.outputs import write_output
from tm.schemas import convert_data

_MAX_DEPTH = 10  # Deeper than any schema. Dotted keys can nest tables beyond the recursion limit.
_RANGE = Meta(ge=0, le=1_000_000)

type WholeNumber = Annotated[int, _RANGE]
type Number = WholeNumber | Annotated[float, _RANGE]  # An integer is written back as one.


class ReviewConfig(Protocol):
    """A `ClosedSchema` that validates itself on creation."""

    KIND: ClassVar[str]

    @property
    def title(self) -> str: ...


def load_built_in_configs[ConfigT: ReviewConfig](config_type: type[ConfigT]) -> dict[str, ConfigT]:
    paths = sorted((ROOT / "review" / config_type.KIND).glob("*.toml"), key=lambda path: path.stem)
    return {path.stem: read_review_config(config_type, path) for path in paths}


def find_review_config[ConfigT: ReviewConfig](config_type: type[ConfigT], name: str) -> ConfigT:
    """Return the built-in config called `name`, or else read `name` as a file path."""
    configs = load_built_in_configs(config_type)
    if name.lower() in configs:
        return configs[name.lower()]
    if not Path(name).suffix and not Path(name).exists():
        raise CaesuraError(f"“{name}” is neither a file nor one of {', '.join(configs)}.")
    return read_review_config(config_type, Path(name))


def read_review_config[ConfigT: ReviewConfig](config_type: type[ConfigT], path: Path) -> ConfigT:
    with add_path_to_errors(path):
        return parse_config(config_type, read_toml(path))


def write_review_config(config: ReviewConfig, path: Path) -> None:
    with write_output(path) as temporary_path:
        temporary_path.write_text(tomlkit.dumps(serialise_config(config)), encoding="utf-8")


def serialise_config(config: ReviewConfig) -> dict[str, Any]:
    return dict(_omit_empty_lists(msgspec.to_builtins(config)))


def parse_config[ConfigT: ReviewConfig](config_type: type[ConfigT], table: object) -> ConfigT:
    return convert_data(_normalise_data(table), config_type, f"the {config_type.KIND}")


def normalise_name(name: str) -> str:
    """Normalise case, spacing, hyphens and underscores in `name` for comparison."""
    return " ".join(name.casefold().replace("-", " ").replace("_", " ").split())


def require_distinct(names: Iterable[str], description: str) -> None:
    seen = set()
    for name in names:
        if not normalise_name(name):
            raise InputError(f"one {description} is empty")
        if normalise_name(name) in seen:
            raise InputError(f"the {description} “{name}” is duplicated")
        seen.add(normalise_name(name))


def _normalise_data(data: Any, depth: int = 0) -> Any:
    """Strip the strings in `data`, and normalise the spelling of its keys."""
    if depth > _MAX_DEPTH:
        return data
    if isinstance(data, dict):
        require_distinct(data, "key")
        return {normalise_name(key).replace(" ", "_"): _normalise_data(value, depth + 1) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_normalise_data(item, depth + 1) for item in data]
    return data.strip() if isinstance(data, str) else data


def _omit_empty_lists(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _omit_empty_lists(value) for key, value in data.items() if value != ()}
    return tuple(map(_omit_empty_lists, data)) if isinstance(data, tuple) else data
