"""Apertium, as installed on this machine. Its pipeline stays running between segments."""

import os
import re
import selectors
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import override

from mt_connectors.protocol import EngineError, Failure, Request
from mt_connectors.services.config import ServiceConfig
from mt_connectors.services.connector import Connector, Draft
from mt_connectors.services.languages import find_best_pair
from mt_connectors.services.links import AlignmentLink, build_link_aligner, transfer_links
from mt_connectors.tags import Span
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

TIMEOUT_SECONDS = 30.0  # Without any pipeline I/O.

# `apertium -z` buffers its output, so the pipeline that this program prints is run instead.
_PROGRAM = "apertium-wblank-mode"
# The tagger's handling of unknown words is stateful, so a translation would depend on earlier ones.
# This stage alone is therefore restarted for each segment.
_TAGGER_WRAPPER = rb"""
apertium-tagger() {
    while { IFS= read -r -d '' text && printf '%s\0' "$text"; } | command apertium-tagger "$@"
    do :; done
}
set -o pipefail
"""
_WORD = re.compile(r"\w+(?:['’.,-]\w+)*")
_RESERVED = re.compile(r"[\\\[\]^$@/<>{}]")
_BLANK = re.compile(r"[~\t\r\n]+")
_STREAM_TOKEN = re.compile(r"\[\[(?P<bound>.*?)\]\]|\[(?P<blank>.*?)\]|\\?(?P<letter>.)", re.DOTALL)


class Apertium(Connector):
    most_texts = 50
    sees_codes = False

    def __init__(self, config: ServiceConfig) -> None:
        super().__init__(config)
        self._pipelines: dict[LanguagePair, _Pipeline] = {}

    @override
    def send(self, requests: Sequence[Request], languages: LanguagePair) -> list[Draft]:
        return [self._translate_segment(request.source, languages) for request in requests]

    @override
    def close(self) -> None:
        while self._pipelines:
            self._pipelines.popitem()[1].close()

    def _translate_segment(self, source: TaggedText, languages: LanguagePair) -> Draft:
        text = source.plain
        translation = _parse_stream(self._run_pipeline(_encode_stream(text, ()), languages), ())[0]
        if not source.codes:
            return Draft(TaggedText.of(translation))
        # Numbering the words gives an alignment, but prevents multiword matches. So the numbered
        # translation is used only to place the codes in the plain one.
        words = [word.span() for word in _WORD.finditer(text)]
        numbered_translation, links = _parse_stream(self._run_pipeline(_encode_stream(text, words), languages), words)
        return Draft(
            TaggedText.of(translation), build_link_aligner(transfer_links(links, numbered_translation, translation))
        )

    def _run_pipeline(self, stream: str, languages: LanguagePair) -> str:
        for _ in range(2):  # Restart a pipeline that has exited since the last segment.
            if languages not in self._pipelines:
                self._pipelines[languages] = _Pipeline(self._build_script(languages))
            try:
                reply = self._pipelines[languages].translate(stream)
            except (OSError, EOFError) as error:
                self._pipelines.pop(languages).close()
                if isinstance(error, TimeoutError):
                    message = f"{self.config.name} did not answer within {TIMEOUT_SECONDS:g} seconds."
                    raise EngineError(Failure.CONNECTION, message) from error
                continue
            if reply is None:
                self._pipelines.pop(languages).close()
            return reply or ""
        raise EngineError(Failure.MODEL, f"{self.config.name} stopped; reinstall its data for {languages}.")

    def _build_script(self, languages: LanguagePair) -> bytes:
        program = shutil.which(_PROGRAM)
        if program is None or os.name != "posix":
            raise EngineError(Failure.MODEL, f"{self.config.name} needs Apertium 3.7 or later, which is not installed.")
        data_directory = os.environ.get("APERTIUM_DATADIR")
        modes = Path(data_directory or Path(program).resolve().parents[1] / "share/apertium", "modes")
        names = sorted((mode.stem.split("-") for mode in modes.glob("*.mode")), key=str)
        pairs = [(name[0], name[1]) for name in names if len(name) == 2]
        mode = modes / f"{'-'.join(find_best_pair(self.config.name, pairs, languages))}.mode"
        return subprocess.run([program, "-z", mode], capture_output=True, check=False).stdout


class _Pipeline:
    """An Apertium process whose requests and replies each end in a null byte."""

    def __init__(self, script: bytes) -> None:
        self._process = subprocess.Popen(
            ["bash", "-c", _TAGGER_WRAPPER + script, "apertium", "-n", ""],  # -n: no marks on unknown words.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._input, False)
        self._request_count = 0

    def translate(self, stream: str) -> str | None:
        """Return the reply, or None if it is truncated or belongs to another request."""
        self._request_count += 1
        # A full stop makes the tagger finish the sentence, and the number identifies the reply.
        terminator = f"[][{self._request_count}]"
        unsent, received = f"{stream}.{terminator}\0".encode(), b""
        with selectors.DefaultSelector() as selector:
            selector.register(self._input, selectors.EVENT_WRITE)
            selector.register(self._output, selectors.EVENT_READ)
            while b"\0" not in received:
                ready = [key.fd for key, _ in selector.select(TIMEOUT_SECONDS)]
                if not ready:
                    raise TimeoutError
                if self._input in ready:
                    unsent = unsent[os.write(self._input, unsent) :]
                    if not unsent:
                        selector.unregister(self._input)
                if self._output in ready:
                    chunk = os.read(self._output, 1 << 16)
                    if not chunk:
                        raise EOFError
                    received = (received + chunk).lstrip(b"\0")
        reply = received.partition(b"\0")[0].decode(errors="replace")
        return reply.removesuffix(terminator).removesuffix(".") if reply.endswith(terminator) else None

    def close(self) -> None:
        with suppress(OSError), self._process:
            os.killpg(self._process.pid, signal.SIGKILL)


def _encode_stream(text: str, words: Sequence[Span]) -> str:
    """Encode `text` for Apertium, with the index of each of `words` in a word-bound blank."""
    pieces = []
    offset = 0
    for index, (start, end) in enumerate(words):
        pieces.append(f"{_escape_text(text[offset:start])}[[t:{index}]]{text[start:end]}[[/]]")
        offset = end
    return "".join([*pieces, _escape_text(text[offset:])])


def _escape_text(text: str) -> str:
    return _BLANK.sub(r"[\g<0>]", _RESERVED.sub(r"\\\g<0>", re.sub(" +", " ", text)))


def _parse_stream(stream: str, words: Sequence[Span]) -> tuple[str, list[AlignmentLink]]:
    letters: list[str] = []
    links: list[AlignmentLink] = []
    source_spans: list[Span] = []
    start = 0
    for token in _STREAM_TOKEN.finditer(stream):
        if token["bound"] is not None:
            links += [(source_span, (start, len(letters))) for source_span in source_spans]
            source_spans = [words[int(number)] for number in re.findall(r"\d+", token["bound"])]
            start = len(letters)
        elif token["blank"] is not None:
            letters += token["blank"]
        elif token["letter"] != " " or letters[-1:] not in ([], [" "]):  # Left by a dropped word.
            letters.append(token["letter"])
    return "".join(letters).rstrip(" "), links
