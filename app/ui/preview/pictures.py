"""Decodes a document's embedded pictures in a worker process, and caches them for the preview."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QBuffer, QByteArray, QObject, QSize, Qt, Signal
from PySide6.QtGui import QImage, QImageReader

from app.documents.outline import load_picture_data
from app.ui.core.shell import Shell
from tm.progress import Progress
from tm.records.project import Document
from tm.store.database import Store

type Pixels = tuple[int, int, bytes]  # Width, height and data in `_PIXEL_FORMAT`.

_PIXEL_FORMAT = QImage.Format.Format_ARGB32_Premultiplied
_MAX_SIZE = QSize(800, 800)
# Raster formats only: an SVG picture can refer to other files.
_FORMATS = frozenset({b"png", b"jpeg", b"gif", b"bmp", b"webp", b"tiff"})
_BATCH_SIZE = 8
_MAX_CACHED_BYTES = 100_000_000


def decode_pictures(
    store: Store, document: Document, sources: Sequence[str], progress: Progress
) -> list[Pixels | None]:
    """Return each of the pictures `sources`, reduced to `_MAX_SIZE`, or None if it cannot be decoded."""
    return [_decode_picture(data) for _, data in load_picture_data(store, document, sources)]


def _decode_picture(data: bytes) -> Pixels | None:
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    if bytes(reader.format().data()) not in _FORMATS:
        return None
    if reader.size().boundedTo(_MAX_SIZE) != reader.size():
        reader.setScaledSize(reader.size().scaled(_MAX_SIZE, Qt.AspectRatioMode.KeepAspectRatio))
    image = reader.read().convertToFormat(_PIXEL_FORMAT)
    return None if image.isNull() else (image.width(), image.height(), bytes(image.constBits()))


class PictureCache(QObject):
    pictures_loaded = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        # By document id and source. A null image could not be decoded.
        self._images: dict[tuple[int, str], QImage] = {}
        self._missing_keys: dict[tuple[int, str], None] = {}
        shell.context.project_closed.connect(self.clear_images)

    def get_image(self, document_id: int, source: str) -> QImage | None:
        """Return the picture `source`, or None if `load_missing_images` has yet to load it."""
        image = self._images.get((document_id, source))
        if image is None:
            self._missing_keys[document_id, source] = None
        return image

    def load_missing_images(self) -> None:
        """Start loading some of the pictures requested since the last call; `pictures_loaded` follows."""
        keys, self._missing_keys = list(self._missing_keys), {}
        if not keys or self._shell.tasks.is_busy(self):
            return
        document = self._shell.context.session.documents[keys[0][0]]
        sources = [source for document_id, source in keys if document_id == document.id][:_BATCH_SIZE]
        store_images = partial(self._store_images, document.id, sources)
        work = partial(decode_pictures, self._shell.context.store, document, sources)
        self._shell.tasks.run_task(self, work, store_images, lambda error: store_images([None] * len(sources)))

    def clear_images(self) -> None:
        self._shell.tasks.close_owner(self)
        self._images.clear()
        self._missing_keys.clear()

    def release_images(self, used_keys: set[tuple[int, str]]) -> None:
        """Drop the images outside `used_keys` if the cache exceeds its size limit."""
        if sum(image.sizeInBytes() for image in self._images.values()) > _MAX_CACHED_BYTES:
            self._images = {key: image for key, image in self._images.items() if key in used_keys}

    def _store_images(self, document_id: int, sources: Sequence[str], results: Sequence[Pixels | None]) -> None:
        for source, pixels in zip(sources, results, strict=True):
            image = QImage(pixels[2], pixels[0], pixels[1], _PIXEL_FORMAT).copy() if pixels else QImage()
            self._images[document_id, source] = image
        self.pictures_loaded.emit()
