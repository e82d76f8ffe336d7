"""A decorator for immutable types that are created by the hundred thousand."""

from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(frozen_default=True)
def value_class[T](cls: type[T]) -> type[T]:
    """Make `cls` a hashable dataclass with slots, which is frozen for the type checker only.

    `frozen=True` assigns each field through `object.__setattr__`, so that construction takes about five times as long.
    """
    return dataclass(slots=True, unsafe_hash=True)(cls)
