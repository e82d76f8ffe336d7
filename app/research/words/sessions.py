"""Building the word model of logs, from their stored links and automatic ones."""

from app.research.log.model import Log
from app.research.sessions.model import LogSession, build_sessions
from app.research.words.deletion_rule import DeletionRule
from app.research.words.links import LinkLookup, SegmentPair, add_automatic_links, list_segment_pairs
from app.research.words.model import WordSession
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.word_links import WordLinks


def build_word_sessions(
    *logs: Log, deletions: DeletionRule = DeletionRule.IN_PLACE, progress: Progress = ignore_progress
) -> list[WordSession]:
    """Return the sessions of all `logs`. Segments without stored links are aligned together."""
    sessions: list[tuple[Log, LogSession, list[SegmentPair], list[WordLinks]]] = []
    for log in logs:
        lookup = LinkLookup(log.load_links())
        for session in build_sessions(log):
            pairs = list_segment_pairs(session)
            sessions.append((log, session, pairs, list(map(lookup.find_links, pairs))))
    add_automatic_links([(pairs, links) for _, _, pairs, links in sessions], scale_progress(progress, 0, 2))
    word_sessions: list[WordSession] = []
    for log, session, _, links in sessions:
        progress(len(sessions) + len(word_sessions), 2 * len(sessions))
        word_sessions.append(WordSession(log, session, links, deletions))
    return word_sessions
