"""Parsing of the status values in term tables and TBX."""

import re
from collections.abc import Iterable, Mapping

from tm.errors import CaesuraError
from tm.exchange.term_table_words import normalise_words
from tm.read_errors import UnknownStatusError
from tm.records.term import TermStatus

type StatusMap = Mapping[str, TermStatus]  # The user's own status values, by lookup key.

# Only whole values match: a substring search would read "not preferred" as preferred.
_STATUS_VALUES = {
    TermStatus.FORBIDDEN: "forbidden, deprecated, superseded, obsolete, outdated, prohibited,"
    " rejected, banned, blacklisted, blacklist, blocked, disallowed, nonterm, avoid, to be avoided,"
    " do not use, don't use, never use, not to be used, not allowed, not permitted, not admitted,"
    " not recommended, verboten, gesperrt, abgelehnt, veraltet, unzulässig, vermeiden,"
    " nicht erlaubt, nicht zulässig, nicht zugelassen, nicht verwenden, nicht empfohlen,"
    " interdit, déconseillé, rejeté, obsolète, à éviter, ne pas utiliser, prohibido, rechazado,"
    " obsoleto, no usar, no permitido, vietato, non usare, proibido, verboden",
    TermStatus.PREFERRED: "preferred, prefer, recommended, standardised, standardized, bevorzugt,"
    " vorzugsbenennung, empfohlen, préféré, privilégié, recommandé, preferido, recomendado,"
    " preferito, voorkeur",
    TermStatus.ADMITTED: "admitted, allowed, permitted, accepted, acceptable, approved, confirmed,"
    " valid, validated, active, ok, legal, regulated, not forbidden, erlaubt, zugelassen, zulässig,"
    " freigegeben, admis, autorisé, accepté, approuvé, admitido, permitido, aprobado, ammesso,"
    " toegestaan,"
    # memoQ writes its matching options into the same cell as its NonTerm mark.
    " casesense, caseinsense, casepermissive, halfprefix, prefix, exact, fuzzy, custom",
}
_PRECEDENCE = (TermStatus.ADMITTED, TermStatus.PREFERRED, TermStatus.FORBIDDEN)


def _make_lookup_key(value: str) -> str:
    """Drop case, spacing, punctuation and the TBX suffix, as in `preferredTerm-admn-sts`."""
    key = re.sub(r"(?<!^non)(?<=.)term(admnsts)?$|admnsts$", "", normalise_words(value).replace(" ", ""))
    return key or value.strip()


_KNOWN_STATUSES = {
    _make_lookup_key(value): status for status, values in _STATUS_VALUES.items() for value in values.split(",")
}


def find_status(value: str, status_map: StatusMap | None = None) -> TermStatus | None:
    """Return the status that `value`, or a list of values, names; None if any part is unknown."""

    def look_up_status(text: str) -> TermStatus | None:
        key = _make_lookup_key(text)
        return (status_map or {}).get(key) or _KNOWN_STATUSES.get(key)

    if status := look_up_status(value):
        return status
    statuses = [look_up_status(part) for part in re.split("[,;]", value) if part.strip()]
    return None if None in statuses else combine_statuses(filter(None, statuses))


def parse_status(value: str, status_map: StatusMap, line: int | None) -> TermStatus:
    """Like `find_status`, but raise UnknownStatusError for an unknown `value` on `line`."""
    if status := find_status(value, status_map):
        return status
    cause = f"the term status “{value}” is not known as preferred, admitted or forbidden"
    raise UnknownStatusError(cause, line)


def combine_statuses(statuses: Iterable[TermStatus]) -> TermStatus:
    """Return the status of a term with all of `statuses`: forbidden, else preferred."""
    return max(statuses, key=_PRECEDENCE.index, default=TermStatus.ADMITTED)


def parse_status_map(assignments: Iterable[str]) -> StatusMap:
    """Parse `assignments` of the form `VALUE=STATUS`. Blank ones are skipped."""
    status_map = {}
    for assignment in filter(str.strip, assignments):
        value, _, name = assignment.rpartition("=")
        if not value.strip() or name.strip().lower() not in TermStatus:
            raise CaesuraError(
                f"The status mapping “{assignment.strip()}” must be VALUE=preferred, VALUE=admitted or VALUE=forbidden."
            )
        status_map[_make_lookup_key(value)] = TermStatus(name.strip().lower())
    return status_map
