"""The file types that open in Caesura, and their registration on each operating system.

Only translation formats are listed: Caesura should not be offered for every DOCX or JSON file.
"""

from dataclasses import dataclass
from xml.etree import ElementTree


@dataclass(frozen=True, slots=True)
class FileType:
    name: str
    mime: str
    suffixes: tuple[str, ...]
    parent_mime: str = "application/xml"


_ZIP = "application/zip"

TYPES = (
    FileType("XLIFF file", "application/xliff+xml", ("xlf", "xliff", "xlf2")),
    FileType("Trados bilingual file", "application/x-sdlxliff+xml", ("sdlxliff",)),
    FileType("memoQ bilingual file", "application/x-mqxliff+xml", ("mqxliff",)),
    FileType("Phrase bilingual file", "application/x-mxliff+xml", ("mxliff",)),
    FileType("Wordfast bilingual file", "application/x-txlf+xml", ("txlf",)),
    FileType("Trados package", "application/x-trados-package", ("sdlppx", "sdlrpx"), _ZIP),
    FileType("memoQ package", "application/x-mqxlz", ("mqxlz",), _ZIP),
    FileType("Gettext catalogue", "text/x-gettext-translation", ("po",), "text/plain"),
    FileType("Translation memory", "application/x-tmx+xml", ("tmx",)),
    FileType("Trados memory", "application/x-sdltm", ("sdltm",), "application/vnd.sqlite3"),
    FileType("Termbase", "application/x-tbx+xml", ("tbx",)),
    FileType("Caesura study", "application/x-caesura-study", ("caesura-study",), _ZIP),
    FileType("Caesura judgement task", "application/x-caesura-task", ("caesura-task",), _ZIP),
)


def build_desktop_entry() -> str:
    """Return the desktop entry without its Exec line, which install.sh adds."""
    return f"""\
[Desktop Entry]
Type=Application
Name=Caesura
GenericName=Translation editor
Comment=Translate with memories, terms and offline machine translation
Icon=caesura
Categories=Office;Translation;
Keywords=CAT;XLIFF;TMX;translate;
StartupWMClass=Caesura
MimeType={"".join(f"{file_type.mime};" for file_type in TYPES)}
"""


def build_mime_package() -> bytes:
    """Return the XML for the shared MIME database of Linux desktops."""
    namespace = "http://www.freedesktop.org/standards/shared-mime-info"
    root = ElementTree.Element("mime-info", xmlns=namespace)
    for file_type in TYPES:
        element = ElementTree.SubElement(root, "mime-type", type=file_type.mime)
        ElementTree.SubElement(element, "comment").text = file_type.name
        ElementTree.SubElement(element, "sub-class-of", type=file_type.parent_mime)
        for suffix in file_type.suffixes:
            ElementTree.SubElement(element, "glob", pattern=f"*.{suffix}")
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def build_registry_section() -> str:
    """Return Inno Setup entries that add Caesura to "Open with" and change no default."""
    program, lines = r"{app}\caesura-window.exe", ["[Registry]"]

    def add_entry(key: str, data: str, options: str = "") -> None:
        location = rf'Root: HKA; Subkey: "Software\Classes\{key}"'
        lines.append(f'{location}; ValueType: string; ValueData: "{data}"{options}')

    for file_type in TYPES:
        prog_id = f"Caesura.{file_type.suffixes[0].replace('-', '')}"
        add_entry(prog_id, file_type.name, "; Flags: uninsdeletekey")
        add_entry(rf"{prog_id}\DefaultIcon", f"{program},0")
        add_entry(rf"{prog_id}\shell\open\command", f'""{program}"" ""%1""')
        for suffix in file_type.suffixes:
            add_entry(rf".{suffix}\OpenWithProgids", "", f'; ValueName: "{prog_id}"; Flags: uninsdeletevalue')
    return "\n".join([*lines, ""])


def build_document_types() -> list[dict[str, object]]:
    """Return the document types for Info.plist on macOS."""
    return [
        {
            "CFBundleTypeName": file_type.name,
            "CFBundleTypeExtensions": list(file_type.suffixes),
            "CFBundleTypeRole": "Editor",
            "LSHandlerRank": "Owner" if "caesura" in file_type.mime else "Alternate",
        }
        for file_type in TYPES
    ]
