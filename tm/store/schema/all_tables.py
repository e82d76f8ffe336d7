"""Imports every table, which registers it in `metadata`."""

from tm.store.schema import (
    alignments,
    bitexts,
    epochs,
    gaze,
    handoffs,
    log,
    memories,
    mt,
    projects,
    quality,
    review,
    rules,
    templates,
    terms,
    units,
    word_links,
)
from tm.store.schema.base import metadata

__all__ = [
    "alignments",
    "bitexts",
    "epochs",
    "gaze",
    "handoffs",
    "log",
    "memories",
    "metadata",
    "mt",
    "projects",
    "quality",
    "review",
    "rules",
    "templates",
    "terms",
    "units",
    "word_links",
]
