"""A project's rates. All money is `Decimal`, and is stored as text."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from tm.errors import CaesuraError
from tm.records.settings import declare_setting

# ISO 4217 currencies whose minor unit does not have two digits.
_MINOR_DIGITS = {
    **dict.fromkeys(re.findall(r"\w+", "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"), 0),
    **dict.fromkeys(re.findall(r"\w+", "BHD IQD JOD KWD LYD OMR TND"), 3),
}


def normalise_amount(text: str) -> str:
    """Return the amount `text` with a decimal point. A decimal comma is accepted, and so is an empty `text`."""
    amount = unicodedata.normalize("NFKC", text).strip().replace(",", ".")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", amount):
        raise CaesuraError(f"“{text}” is ambiguous; write {amount.replace('.', '')} or {amount}0.")
    if amount and not re.fullmatch(r"[0-9]{1,9}|[0-9]{0,9}\.[0-9]{1,6}", amount):
        raise CaesuraError(f"“{text}” is not an amount such as 0.12, without a currency or thousands separators.")
    return f"0{amount}" if amount.startswith(".") else amount


def normalise_currency(text: str) -> str:
    code = unicodedata.normalize("NFKC", text).strip().upper()
    if code and not re.fullmatch("[A-Z]{3}", code):
        raise CaesuraError(f"“{text}” is not a three-letter currency code such as EUR.")
    return code


@dataclass(frozen=True, slots=True)
class Rates:
    GROUP = "rates"

    word_rate: str = declare_setting("word_rate", "", "Rate per word", "", normalise=normalise_amount)
    currency: str = declare_setting("currency", "", "Currency", "", normalise=normalise_currency)
    minimum_fee: str = declare_setting("minimum_fee", "", "Minimum fee", "", normalise=normalise_amount)

    def compute_amount(self, word_count: int, weight: int) -> Decimal | None:
        """Return the price of `word_count` words at `weight` per cent; None if no rate is set."""
        return self._round_amount(Decimal(self.word_rate) * word_count * weight / 100) if self.word_rate else None

    def compute_amount_due(self, total: Decimal) -> Decimal:
        return max(total, self._round_amount(Decimal(self.minimum_fee or 0)))

    def format_amount(self, amount: Decimal | str) -> str:
        return f"{Decimal(amount):,f} {self.currency}".rstrip()

    def _round_amount(self, amount: Decimal) -> Decimal:
        return amount.quantize(Decimal(1).scaleb(-_MINOR_DIGITS.get(self.currency, 2)), ROUND_HALF_UP)


NO_RATES = Rates()
