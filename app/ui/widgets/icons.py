"""Icons from the Lucide set, which the `lucide` package ships as one zip archive."""

from collections.abc import Iterable
lazy from importlib.resources import files
lazy from zipfile import ZipFile

from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

_RENDER_SIZE = b'"48"'  # Three times the displayed size, for high-density screens.
_DISABLED_ALPHA = 80


def read_icon_sources(names: Iterable[str]) -> dict[str, bytes]:
    """Return the SVG source of each icon in `names`."""
    with (files("lucide") / "lucide.zip").open("rb") as stream, ZipFile(stream) as archive:
        return {name: archive.read(f"{name}.svg") for name in names}


def render_icon(source: bytes, colour: str) -> QIcon:
    pixmap = QPixmap()
    pixmap.loadFromData(source.replace(b"currentColor", colour.encode()).replace(b'"24"', _RENDER_SIZE, 2))
    icon = QIcon(pixmap)
    # The style's own disabled icon is light grey, which looks enabled in the dark theme.
    disabled_pixmap = pixmap.copy()
    with QPainter(disabled_pixmap) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        painter.fillRect(disabled_pixmap.rect(), QColor(0, 0, 0, _DISABLED_ALPHA))
    icon.addPixmap(disabled_pixmap, QIcon.Mode.Disabled)
    return icon
