"""Pairing the documents of two directories by name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from app.formats.registry import SUFFIXES
from tm.errors import InputError, add_path_to_errors
from tm.text.languages import LanguagePair, get_primary_language

_LOCK_AND_HIDDEN_PREFIXES = (".", "~$")


@dataclass(frozen=True, slots=True)
class NamePairing:
    pairs: list[tuple[Path, Path]]
    unpaired_sources: list[Path]
    unpaired_targets: list[Path]
    is_one_directory: bool  # It may hold further languages, so only names can pair its files.


def pair_by_name(source_directory: Path, target_directory: Path, languages: LanguagePair) -> NamePairing:
    """Pair the files whose relative paths are equal apart from language tags, case and, if need be, the suffix."""
    directories = source_directory, target_directory
    is_one_directory = source_directory.samefile(target_directory)
    sources = list(_iter_documents(source_directory, target_directory))
    if is_one_directory:
        target_tag = _compile_tag_pattern(languages.target, languages.source)
        targets = [path for path in sources if target_tag.search(_fold_name(path.relative_to(source_directory)))]
        sources = sorted(set(sources).difference(targets))
        directories = source_directory, source_directory
    else:
        targets = list(_iter_documents(target_directory, source_directory))
    if not (sources and targets):
        cause = f"no file in it has {languages.target} in its name" if is_one_directory and sources else ""
        directory = target_directory if sources else source_directory
        raise InputError(cause or "it contains no document that Caesura reads", file=str(directory))
    patterns = [_compile_tag_pattern(tag) for tag in (languages.source, languages.target)]
    pairs: list[tuple[Path, Path]] = []
    for keeps_suffix in (True, False):
        groups: defaultdict[tuple[str, ...], tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        for side, paths in enumerate((sources, targets)):
            for path in paths:
                groups[_get_name_key(path.relative_to(directories[side]), patterns, keeps_suffix)][side].append(path)
        pairs += [(left[0], right[0]) for left, right in groups.values() if len(left) == len(right) == 1]
        paired_paths = {*pair for pair in pairs}
        sources, targets = ([path for path in paths if path not in paired_paths] for paths in (sources, targets))
    return NamePairing(sorted(pairs), sources, targets, is_one_directory)


def _iter_documents(directory: Path, other_directory: Path) -> Iterator[Path]:
    """Yield the readable documents under `directory`, except those under a nested `other_directory`."""

    def raise_error(error: OSError) -> None:
        with add_path_to_errors(Path(error.filename)):
            raise error

    for parent, subdirectories, names in os.walk(directory, onerror=raise_error):
        visible_names = sorted(name for name in subdirectories if not name.startswith("."))
        subdirectories[:] = [name for name in visible_names if not Path(parent, name).samefile(other_directory)]
        for name in sorted(names):
            if Path(name).suffix.lower() in SUFFIXES and not name.startswith(_LOCK_AND_HIDDEN_PREFIXES):
                yield Path(parent, name)


def _compile_tag_pattern(tag: str, other_tag: str = "") -> re.Pattern[str]:
    """Match `tag`, its language or its language with a region, as a whole word of a folded name.

    If `other_tag` has the same language, only the whole `tag` matches.
    """
    language = get_primary_language(tag)
    forms = ["[-_]".join(map(re.escape, tag.lower().split("-")))]
    if not other_tag or language != get_primary_language(other_tag):
        forms.append(re.escape(language))
    return re.compile(rf"(?<![^\W\d_])(?:{'|'.join(forms)})(?:[-_]r?[a-z]{{2}})?(?![^\W\d_])")


def _fold_name(relative_path: Path) -> str:
    return unicodedata.normalize("NFC", relative_path.with_suffix("").as_posix()).casefold()


def _get_name_key(relative_path: Path, tag_patterns: list[re.Pattern[str]], keeps_suffix: bool) -> tuple[str, ...]:
    name = _fold_name(relative_path)
    for pattern in tag_patterns:
        name = pattern.sub(" ", name)
    return (*re.findall(r"[^\W_]+", name), relative_path.suffix.lower() if keeps_suffix else "")
