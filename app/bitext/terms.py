"""Proposing term pairs from a stored alignment."""

from dataclasses import dataclass

from app.bitext.storage import load_alignment
from app.bitext.units import find_omission, join_link
from tm.progress import Progress, ignore_progress
from tm.store.database import Store
lazy from app.terminology.term_pairs import propose_term_pairs


@dataclass(frozen=True, slots=True)
class TermProposal:
    source: str
    target: str
    count: int
    example: tuple[str, ...]  # The source and the target of a link that has both terms; empty if none is found.


def propose_terms(store: Store, alignment_id: int, progress: Progress = ignore_progress) -> list[TermProposal]:
    """Return the term pairs in the links that would give units by default, best first."""
    alignment, links = load_alignment(store, alignment_id)
    texts = (join_link(link, alignment.languages) for link in links if not find_omission(link))
    pairs = sorted(((source.plain, target.plain) for source, target in texts), key=lambda pair: len(pair[0]))
    folded_pairs = [(source.casefold(), target.casefold()) for source, target in pairs]
    proposals = []
    for term in propose_term_pairs(pairs, alignment.languages, progress=progress):
        source, target = term.source.casefold(), term.target.casefold()
        examples = (pairs[i] for i, folded in enumerate(folded_pairs) if source in folded[0] and target in folded[1])
        proposals.append(TermProposal(term.source, term.target, term.pair_count, next(examples, ())))
    return proposals
