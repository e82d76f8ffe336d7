"""The registry of checks, a project's check settings, and running checks on segments."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from app.qa import completeness, consistency, icu, numbers, punctuation, spelling, subtitles, terms, toolkit
from app.qa.check_input import CheckInput
from app.qa.finding import SPELLING, Finding, Violation
from app.qa.plural_forms import check_either_source, check_form_placeholders
from app.qa.regex_checks import RegexCheck
from app.qa.subtitle_metrics import SubtitleLimits
from tm.records.settings import declare_setting, declare_stored
lazy from app.qa.tags import find_tag_violations

EMPTY = "empty"
REGEX = "regex"

# The other checks see an ICU message as one sentence per branch.
_WHOLE_MESSAGE_CHECKS = frozenset({EMPTY, REGEX, "icu", "length", "unedited-fuzzy", "inconsistent", "same-target"})
CONSISTENCY_CHECKS = frozenset({"inconsistent", "same-target"})
# These depend on other segments, on the status or origin, or on a timeout.
_UNCACHEABLE_CHECKS = CONSISTENCY_CHECKS | {EMPTY, REGEX, "length", "subtitle-lines", "reading-speed", "unedited-fuzzy"}


@dataclass(frozen=True, slots=True)
class Check:
    name: str  # Stored with settings and ignored findings, so it never changes.
    label: str
    run: Callable[[CheckInput], Iterable[Violation]]
    default: bool = True

    @property
    def is_cacheable(self) -> bool:
        """Whether it depends only on the segment's texts, languages and remarks, the terms and the dictionary."""
        return self.name not in _UNCACHEABLE_CHECKS


def _check_tags(pair: CheckInput) -> list[Violation]:
    segment = pair.segment
    if segment.source.parts == (pair.source,) and segment.target.parts == (pair.target,):
        return []  # Neither side has a code.
    return find_tag_violations(segment.source, segment.target, segment.imported)


def _check_numbers(pair: CheckInput) -> Iterable[Violation]:
    violations = numbers.check_numbers(pair)
    form = pair.segment.remarks.plural
    # A form for a single count may spell it out, or write it as a digit.
    return (v for v in violations if v.subject not in ("0", "1", "2")) if form and form.implies_count else violations


CHECKS = (
    Check(EMPTY, "No translation", completeness.check_empty),
    Check("tags", "Tags", _check_tags),
    Check("placeholders", "Placeholders", check_form_placeholders),
    Check("icu", "ICU messages", icu.check_message),
    Check("markup", "Markup in the text", toolkit.check_markup),
    Check("length", "Length limit", completeness.check_length_limit),
    Check("subtitle-lines", "Subtitle line length", subtitles.check_lines),
    Check("reading-speed", "Subtitle reading speed", subtitles.check_reading_speed),
    Check("numbers", "Numbers", partial(check_either_source, _check_numbers)),
    Check("addresses", "Web and e-mail addresses", toolkit.check_addresses),
    Check("terms", "Missing terms", terms.check_missing_terms),
    Check("forbidden-terms", "Forbidden terms", terms.check_forbidden_terms),
    Check("untranslated", "Same as the source", completeness.check_untranslated),
    Check("unedited-fuzzy", "Fuzzy match confirmed unedited", completeness.check_unedited_fuzzy),
    Check("inconsistent", "Same source, different target", consistency.check_inconsistent_targets),
    Check("spacing", "Spacing", punctuation.check_spacing),
    Check("end-punctuation", "End punctuation", punctuation.check_end_punctuation),
    Check("doubled-punctuation", "Doubled punctuation", punctuation.check_doubled_punctuation),
    Check("brackets", "Brackets", punctuation.check_brackets),
    Check("repeated-words", "Repeated words", spelling.check_repeated_words),
    Check(REGEX, "Regex checks", lambda pair: pair.references.run_regex_checks(pair)),
    Check(SPELLING, "Spelling", spelling.check_spelling),
    Check("same-target", "Same target, different source", consistency.check_inconsistent_sources, False),
    Check("number-format", "Number separators", numbers.check_number_formats, False),
    Check("shortcut-keys", "Shortcut marks", toolkit.check_shortcut_keys, False),
    Check("acronyms", "Acronyms", toolkit.check_acronyms, False),
    Check("capitals", "Initial capital", toolkit.check_initial_capital, False),
)
LABELS = frozendict({check.name: check.label for check in CHECKS})


@dataclass(frozen=True, slots=True)
class CheckSettings:
    """A project's overrides of the default checks."""

    GROUP = "checks"

    switched_on: tuple[str, ...] = declare_stored("switched_on", ())
    switched_off: tuple[str, ...] = declare_stored("switched_off", ())
    regex_checks: tuple[RegexCheck, ...] = declare_stored("regex_checks", ())
    locked: bool = declare_setting(
        "locked", False, "Check locked segments", "They are left out otherwise, since they cannot be edited."
    )
    subtitle_line_length: int = declare_setting(
        "subtitle_line_length",
        0,
        "Subtitle characters per line",
        "0 uses the target language's default: 42, or 13 for Japanese and 16 for Chinese and Korean.",
        bounds=(0, 500),
    )
    subtitle_line_count: int = declare_setting(
        "subtitle_line_count", 0, "Subtitle lines", "0 uses the default, 2.", bounds=(0, 20)
    )
    subtitle_reading_speed: int = declare_setting(
        "subtitle_reading_speed",
        0,
        "Subtitle characters per second",
        "0 uses the target language's default: 17, or 4 for Japanese, 9 for Chinese and 12 for Korean.",
        bounds=(0, 200),
    )

    @property
    def subtitle_limits(self) -> SubtitleLimits:
        return SubtitleLimits(self.subtitle_line_length, self.subtitle_line_count, self.subtitle_reading_speed)

    @property
    def checks(self) -> list[Check]:
        return [
            check
            for check in CHECKS
            if check.name in self.switched_on or (check.default and check.name not in self.switched_off)
        ]

    @property
    def spelling(self) -> bool:
        return SPELLING not in self.switched_off

    def select_checks(self, names: Collection[str]) -> CheckSettings:
        """Return a copy with exactly the checks in `names` enabled."""
        return replace(
            self,
            switched_on=tuple(c.name for c in CHECKS if c.name in names and not c.default),
            switched_off=tuple(c.name for c in CHECKS if c.name not in names and c.default),
        )


def run_checks(checks: Sequence[Check], pairs: Sequence[CheckInput]) -> list[Finding]:
    """Return the findings, in the order of `pairs`.

    Each check processes all pairs before the next starts, which keeps its tables in the CPU cache.
    """
    findings: dict[CheckInput, list[Finding]] = defaultdict(list)
    # An empty target gets only the `EMPTY` finding, since any other would follow from it.
    non_empty_pairs = [pair for pair in pairs if not completeness.is_blank(pair)]
    splittable_pairs = () if all(check.name in _WHOLE_MESSAGE_CHECKS for check in checks) else non_empty_pairs
    branches = {pair: split for pair in splittable_pairs if (split := icu.split_branches(pair)) is not None}
    for check in checks:
        run, split_pairs = check.run, {} if check.name in _WHOLE_MESSAGE_CHECKS else branches
        for pair in pairs if check.name == EMPTY else non_empty_pairs:
            for violation in icu.check_branches(run, split_pairs[pair]) if pair in split_pairs else run(pair):
                findings[pair].append(Finding(pair.segment.id, check.name, *violation))
    return [*findings[pair] for pair in pairs if pair in findings]
