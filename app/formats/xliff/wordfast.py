"""TXLF, the bilingual format of Wordfast. It uses the standard XLIFF states."""

from typing import override

from app.formats.patch import Attributes, to_prefixed_name
from app.formats.xliff.units import SegmentSlot, State, Unit
from app.formats.xliff.values import make_tm_provenance, parse_positive_int
from app.formats.xliff.version1 import Xliff1
from tm.records.segment import Origin

NAMESPACE = "http://www.gs4tr.org/schema/xliff-ext"
_GS = f"{{{NAMESPACE}}}"
_NO_SCORE = "-1"


class Wordfast(Xliff1):
    SEGMENTED = True

    @override
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State:
        status, locked, provenance = super().read_state(unit, slot)
        target = unit.children.get(self.target)
        if target is not None and provenance.origin is Origin.TM:
            provenance = make_tm_provenance(parse_positive_int(target.get(_GS + "score")) or provenance.match)
        return status, locked, provenance

    @override
    def write_state(self, unit: Unit) -> Attributes:
        attributes = dict(super().write_state(unit))
        slot = unit.slots[0]
        provenance = slot.new_provenance
        if provenance:
            score = str(min(provenance.match, 100)) if provenance.match else _NO_SCORE
            name = _GS + "score"
            attributes[name if self.target in unit.children else to_prefixed_name(unit.element, name)] = score
            attributes["state-qualifier"] = attributes.get("state-qualifier") or "x-no-match"
            if self.target in unit.children:
                attributes[_GS + "engine"] = None
        if slot.change and slot.pieces is not None:
            is_leveraged = provenance and provenance.origin in (Origin.TM, Origin.MT)
            edit_status = "leveraged" if is_leveraged and not slot.change.edited else "modified"
            self.patch.set_attributes(unit.element, {_GS + "editStatus": edit_status})
        return attributes
