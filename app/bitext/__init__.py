"""Bitexts: documents aligned with their translations, their correction, and the units made from them."""
