"""A session's tokens, word links and keystrokes. Ids count from 1 in each session, and 0 means no token."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from app.research.log.model import Log
from app.research.sessions.model import LogSession, SessionLine
from app.research.words.attribution import attribute_keystrokes
from app.research.words.deletion_rule import DeletionRule
from app.research.words.keystrokes import Keystroke, list_keystrokes
from app.research.words.links import slice_spans
from tm.records.word_links import IndexPair, WordLinks
from tm.text.tagged import TaggedText

# In TPR-DB 2, drafting ends at the furthest token that is reached after this share of the session.
_MIN_DRAFTING_SHARE = 0.62


class WordToken(NamedTuple):
    id: int
    segment: int  # The segment's number in the session.
    text: str
    start: int  # Offsets within the segment.
    end: int


class TargetHit(NamedTuple):
    token_id: int
    is_deleted: bool  # The character is not in the final text.


@dataclass(slots=True)
class TokenSide:
    """The tokens of the source or of the final target. Indexing it takes a token id."""

    tokens: list[WordToken] = field(default_factory=list)
    links: list[tuple[int, ...]] = field(default_factory=lambda: [()])  # By id: sorted ids on the other side.
    other: TokenSide = field(init=False, repr=False, compare=False)

    def __getitem__(self, token_id: int) -> WordToken:
        return self.tokens[token_id - 1]

    def add_tokens(self, segment_number: int, text: TaggedText, spans: Sequence[IndexPair]) -> range:
        """Append an unlinked token for each of `spans`, and return their ids."""
        ids = range(len(self.links), len(self.links) + len(spans))
        rows = zip(ids, slice_spans(text, spans), spans, strict=True)
        self.tokens += [WordToken(token_id, segment_number, word, *span) for token_id, word, span in rows]
        self.links += [()] * len(spans)
        return ids

    def join_tokens(self, ids: Iterable[int], separator: str = " ") -> str:
        tokens = self.tokens
        return separator.join([tokens[token_id - 1].text for token_id in ids])

    def get_group(self, token_id: int) -> tuple[int, ...]:
        """Return the ids on this side that share the token's first link; empty if it has none."""
        linked_ids = self.links[token_id]
        return self.other.links[linked_ids[0]] if linked_ids else ()

    def find_token(self, ids: range, offset: int) -> int:
        """Return the last of `ids` that starts at or before `offset`, else the first; 0 if there is none."""
        if not ids:
            return 0
        return max(bisect_right(self.tokens, offset, ids[0] - 1, ids[-1], key=attrgetter("start")), ids[0])


@dataclass(frozen=True, slots=True)
class WordSegment:
    id: int  # In the log.
    number: int
    line: SessionLine
    links: WordLinks
    source_ids: range
    target_ids: range
    task_code: str


class WordSession:
    """`links` has the tokens and links of each line of `session`, in order. `deletions` is not AUTO."""

    def __init__(
        self, log: Log, session: LogSession, links: Sequence[WordLinks], deletions: DeletionRule = DeletionRule.IN_PLACE
    ) -> None:
        self.log, self.session, self.deletions = log, session, deletions
        self.source, self.target = TokenSide(), TokenSide()
        self.source.other, self.target.other = self.target, self.source
        self.segments: list[WordSegment] = []
        for (segment_id, line), segment_links in zip(session.lines.items(), links, strict=True):
            self._add_segment(segment_id, line, segment_links)
        self._segments_by_id = {segment.id: segment for segment in self.segments}
        self.keystrokes = list_keystrokes(session)
        edited_numbers = {keystroke.segment for keystroke in self.keystrokes}
        final_tokens = {number: _label_characters(self.segments[number - 1]) for number in edited_numbers}
        attribute_keystrokes(self.keystrokes, final_tokens, deletions)
        self.actions = [keystroke for keystroke in self.keystrokes if keystroke.is_action]

    def find_source_token(self, segment_id: int, offset: int) -> int:
        """Return the id of the source token at `offset`. A space or tag belongs to the token before it."""
        return self.source.find_token(self._segments_by_id[segment_id].source_ids, offset)

    def find_target_token(self, segment_id: int, time: float, offset: int) -> TargetHit:
        """Return the final token of the character that was at `offset` after the edits up to the session's `time`.

        An `offset` past the end means the last character. Deleted text has the token of its deletion.
        """
        segment = self._segments_by_id[segment_id]
        keystrokes, times, lengths = self._histories[segment.number - 1]
        first_index = bisect_right(times, time)
        if not lengths[first_index]:
            return TargetHit(self.target.find_token(segment.target_ids, 0), False)
        offset = min(max(offset, 0), lengths[first_index] - 1)
        for keystroke in keystrokes[first_index:]:
            if keystroke.offset > offset:
                continue
            if not keystroke.is_deletion:
                offset += len(keystroke.text)
            elif offset < keystroke.offset + len(keystroke.text):
                return TargetHit(keystroke.token, True)
            else:
                offset -= len(keystroke.text)
        return TargetHit(self.target.find_token(segment.target_ids, offset), False)

    @cached_property
    def drafting_start(self) -> int:
        return self.actions[0].time if self.actions else self.session.duration

    @cached_property
    def drafting_end(self) -> int:
        min_time = _MIN_DRAFTING_SHARE * self.session.duration
        if late_actions := [action for action in self.actions if action.time >= min_time and action.token]:
            return max(late_actions, key=attrgetter("token")).time
        return self.actions[-1].time if self.actions else self.session.duration

    def get_phase(self, time: float) -> str:
        """Return O (orientation), D (drafting) or R (revision)."""
        return "O" if time < self.drafting_start else "R" if time > self.drafting_end else "D"

    @cached_property
    def _histories(self) -> list[tuple[list[Keystroke], list[int], list[int]]]:
        """For each segment: its keystrokes, when each took effect, and its length before each and at the end."""
        histories = [(list[Keystroke](), list[int](), [len(segment.line.initial)]) for segment in self.segments]
        for keystroke in self.keystrokes:
            keystrokes, times, lengths = histories[keystroke.segment - 1]
            keystrokes.append(keystroke)
            times.append(self.session.steps[keystroke.step_index].time)
            lengths.append(lengths[-1] + len(keystroke.text) * (-1 if keystroke.is_deletion else 1))
        return histories

    def _add_segment(self, segment_id: int, line: SessionLine, links: WordLinks) -> None:
        number = len(self.segments) + 1
        source_ids = self.source.add_tokens(number, line.segment.source, links.source_spans)
        target_ids = self.target.add_tokens(number, line.final, links.target_spans)
        for source_index, target_index in links.links:
            self.source.links[source_ids[source_index]] += (target_ids[target_index],)
            self.target.links[target_ids[target_index]] += (source_ids[source_index],)
        task_code = self.session.get_task_code(line)
        self.segments.append(WordSegment(segment_id, number, line, links, source_ids, target_ids, task_code))


def _label_characters(segment: WordSegment) -> list[int]:
    """Return the token id of each final character, or an empty list if the target has no token."""
    starts = [0, *(start for start, _ in segment.links.target_spans[1:]), len(segment.line.final)]
    ranges = zip(segment.target_ids, pairwise(starts), strict=False)
    return [token_id for token_id, (start, end) in ranges for _ in range(end - start)]
