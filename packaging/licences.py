"""The licences of what a bundle contains, found by tracing each of its files to its origin."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from proprietary_code import find_proprietary_components

_NOTICE = re.compile(r"licen[cs]e|copying|copyright|notice|authors|sboms/.*\.spdx$", re.IGNORECASE)

# Components that a wheel bundles without listing them in its notices.
_BUNDLED_COMPONENTS = {
    "pyside6_essentials": "With Qt (LGPL-3.0) and ICU (ICU); the source is at download.qt.io.",
    "chunspell": "With Hunspell (LGPL-2.1) and its American English dictionary, from SCOWL.",
    "caesura_cat": "With data from other projects; each file in resources/languages names its sources and licences.",
    "pyinstaller": "Only its start-up code is here.",
}
# Licence texts for those, and for wheels that name their licence but omit its text.
_STANDARD_LICENCES = (
    "AGPL-3.0",
    "Apache-2.0",
    "BSD-3-Clause",
    "CC-BY-2.0",
    "GPL-3.0",
    "ICU",
    "LGPL-2.1",
    "LGPL-3.0",
    "MIT",
)


def collect_licences(sources: Iterable[Path], output_directory: Path) -> None:
    """Write the notices for `sources` into one subdirectory per package, with an index."""
    unattributed_paths = {source.resolve() for source in sources if source.is_file()}
    entries = []
    for package in sorted(metadata.distributions(), key=lambda distribution: distribution.name.lower()):
        files = {Path(file.locate()).resolve(): file for file in package.files or ()}
        if not unattributed_paths.isdisjoint(files):
            unattributed_paths -= files.keys()
            for path, file in files.items():
                if _NOTICE.search(file.as_posix()) and path.suffix not in (".py", ".pyc", ".pyi"):
                    _copy_file(path, output_directory / package.name / Path(*file.parts[1:]))
            entries.append(_describe_package(package))
            if package.name.lower() == "ctranslate2" and (components := find_proprietary_components(files)):
                entries[-1] += f"\n  With code that is not free software: {', '.join(components)}."
                warning = f"Do not distribute this bundle: CTranslate2 contains {', '.join(components)}."
                print(warning, "Build it with --ctranslate2 WHEEL.", file=sys.stderr)
    entries.append(_copy_python_licence(output_directory))
    system_packages = _find_debian_packages(unattributed_paths)
    for name, version in sorted(set(system_packages.values())):
        _copy_file(Path("/usr/share/doc", name, "copyright"), output_directory / name / "copyright")
        entries.append(f"{name} {version}\n  A system package; `apt-get source` gives its source.")
    if system_packages:  # Their notices refer to these.
        shutil.copytree("/usr/share/common-licenses", output_directory / "common-licenses")
    spdx_directory = Path(str(metadata.distribution("spdx").locate_file("spdx/data")))
    for name in _STANDARD_LICENCES:
        _copy_file(spdx_directory / f"{name}.txt", output_directory / "standard-texts" / f"{name}.txt")
    known_directories = (
        Path(sys.base_prefix).resolve(),
        output_directory.resolve().parent,
        Path(__file__).resolve().parent,
    )
    for path in sorted(unattributed_paths - system_packages.keys()):
        if not any(map(path.is_relative_to, known_directories)):
            print(f"Find the licence of {path} before you hand this bundle on.", file=sys.stderr)
            entries.append(f"{path.name}\n  From the system that built this bundle.")
    introduction = (
        "Caesura is free software: GNU GPL, version 3 or later. This bundle contains the parts\n"
        "below. A part's notices are in the folder of its name, or else in standard-texts."
    )
    (output_directory / "README.txt").write_text("\n\n".join([introduction, *entries]) + "\n", encoding="utf-8")


def _describe_package(package: metadata.Distribution) -> str:
    def get_fields(*names: str) -> list[str]:
        return [text for name in names for text in package.metadata.get_all(name) or () if text]

    classifier_licences = [value.rpartition(":: ")[2] for value in get_fields("Classifier") if "License ::" in value]
    licence_names = [value for value in get_fields("License-Expression", "License") if len(value) < 100]
    lines = [
        f"{package.name} {package.version}",
        *(licence_names or classifier_licences)[:1],
        *(f"By {author}" for author in get_fields("Author", "Author-email")[:1]),
        *get_fields("Home-page", "Project-URL")[:1],
        _BUNDLED_COMPONENTS.get(package.name.lower().replace("-", "_"), ""),
    ]
    return "\n  ".join(filter(None, lines))


def _copy_python_licence(output_directory: Path) -> str:
    for directory in (sysconfig.get_path("stdlib"), sys.base_prefix):
        if (licence_path := Path(directory, "LICENSE.txt")).exists():
            _copy_file(licence_path, output_directory / "Python" / licence_path.name)
            return f"Python {sys.version.split()[0]}\n  PSF-2.0"
    sys.exit("This Python came without its LICENSE.txt; build with another.")


def _find_debian_packages(paths: set[Path]) -> dict[Path, tuple[str, str]]:
    """Return the name and version of the package that installed each of `paths`, if any."""

    def query_dpkg(*arguments: str) -> str:
        command = ["dpkg-query", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    if not shutil.which("dpkg-query"):
        return {}
    # A package may list /usr/lib under its older name, /lib.
    names = {name for path in paths for name in (str(path), str(path).removeprefix("/usr"))}
    owners = re.findall(r"^([\w.+-]+)(?::\w+)?: (/.*)$", query_dpkg("--search", *names), re.MULTILINE)
    output = query_dpkg("--show", "--showformat=${Package} ${Version}\n")
    versions = dict(line.partition(" ")[::2] for line in output.splitlines())
    return {Path(path).resolve(): (name, versions[name]) for name, path in owners}


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
