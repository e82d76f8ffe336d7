"""XLIFF and its dialects, detected by the root element."""

from collections.abc import Callable
from functools import partial

from app.formats.base import Format, make_bilingual_format
from app.formats.sniffing import sniff_xml_root
from app.formats.xliff import memoq, phrase, trados, wordfast
from app.formats.xliff.document import XliffDocument
from app.formats.xliff.reader import read_back, read_passages
from app.formats.xliff.sections import divide_file
from app.formats.xliff.version1 import Xliff1
from app.formats.xliff.version2 import Xliff2
from app.formats.xliff.writer import write_translations
from tm.exchange.xml import get_local_name


def _make_detector(major: str, namespace: str = "") -> Callable[[bytes], bool]:
    def is_match(data: bytes) -> bool:
        root = sniff_xml_root(data)
        if root is None or get_local_name(root) != "xliff":
            return False
        # Some 1.2 files also declare the 2.0 namespace, so check only the root's namespace.
        version = str(root.tag).partition("xliff:document:")[2] or root.get("version", "")
        if ("2" if version.startswith("2") else "1") != major:
            return False
        return not namespace or namespace in root.nsmap.values()

    return is_match


def _make_format(
    name: str, title: str, suffixes: str, cls: type[XliffDocument], major: str, namespace: str = ""
) -> Format:
    detector = _make_detector(major, namespace)
    read, write = partial(read_passages, cls), partial(write_translations, cls)
    return make_bilingual_format(
        name,
        title,
        tuple(suffixes.split()),
        read,
        write,
        recognises=detector,
        divide=partial(divide_file, cls),
        read_back=partial(read_back, cls),
    )


XLIFF1 = _make_format("xliff1", "XLIFF 1.2", ".xlf .xliff", Xliff1, "1")
XLIFF2 = _make_format("xliff2", "XLIFF 2", ".xlf .xliff .xlf2", Xliff2, "2")
SDLXLIFF = _make_format("sdlxliff", "Trados SDLXLIFF", ".sdlxliff", trados.Trados, "1", trados.NAMESPACE)
MQXLIFF = _make_format("mqxliff", "memoQ XLIFF", ".mqxliff", memoq.MemoQ, "1", memoq.NAMESPACE)
MXLIFF = _make_format("mxliff", "Phrase MXLIFF", ".mxliff", phrase.Phrase, "1", phrase.NAMESPACE)
MXLIFF2 = _make_format("mxliff2", "Phrase MXLIFF as XLIFF 2", ".mxliff", phrase.ConvertedPhrase, "2", phrase.NAMESPACE)
TXLF = _make_format("txlf", "Wordfast TXLF", ".txlf", wordfast.Wordfast, "1", wordfast.NAMESPACE)

# A dialect is also valid plain XLIFF, so dialects are tested first.
FORMATS = (SDLXLIFF, MQXLIFF, MXLIFF, MXLIFF2, TXLF, XLIFF1, XLIFF2)
