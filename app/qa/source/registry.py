"""The registry of source checks, a project's settings for them, and running them on a source."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from app.nlp.wordlists import load_source_resource
from app.qa.source import ing_forms, style, typos
from app.qa.source.flag import SourceCheckInput, SourceViolation
from tm.records.settings import declare_setting, declare_stored

ING_GROUP = "disambiguate_ing_words"
TYPOS = "typos"


@dataclass(frozen=True, slots=True)
class SourceCheck:
    name: str  # Stored with settings and ignored flags, so it never changes.
    label: str
    run: Callable[[SourceCheckInput], Iterable[SourceViolation]]
    group: str

    @property
    def explanation(self) -> str:
        return " ".join(load_source_resource("explanations")[self.name]["why"].split())

    @property
    def examples(self) -> list[tuple[str, str]]:
        """Pairs of a sentence that is flagged and a better one."""
        return [(wrong, right) for wrong, right in load_source_resource("explanations")[self.name]["examples"]]


# The -ing rules come first, since no later check may flag the same words.
SOURCE_CHECKS = (
    SourceCheck("reduced-relative", "Shortened clause", ing_forms.check_reduced_relatives, ING_GROUP),
    SourceCheck("implicit-subject", "Unnamed subject", ing_forms.check_implicit_subjects, ING_GROUP),
    SourceCheck("missing-article", "Missing article", ing_forms.check_missing_articles, ING_GROUP),
    SourceCheck("long-sentence", "Long sentence", style.check_long_sentences, "style"),
    SourceCheck("passive", "Passive", style.check_passives, "style"),
    SourceCheck("noun-cluster", "Noun cluster", style.check_noun_clusters, "style"),
    SourceCheck("vague-pronoun", "Vague pronoun", style.check_vague_pronouns, "style"),
    SourceCheck("omitted-that", "Omitted “that”", style.check_omitted_conjunctions, "style"),
    SourceCheck("double-negative", "Double negative", style.check_double_negatives, "style"),
    SourceCheck("shorthand", "“(s)” and “and/or”", style.check_shorthand, "style"),
    SourceCheck("damaged-text", "Damaged text", typos.check_damaged_text, "damage"),
    SourceCheck("stray-spacing", "Stray break or space", typos.check_stray_spacing, "damage"),
    SourceCheck("typed-tag", "Markup as text", typos.check_typed_tags, "damage"),
    SourceCheck("wrong-split", "Wrong split", typos.check_wrong_splits, "damage"),
    SourceCheck(TYPOS, "Typo", typos.check_typos, "damage"),
)
CHECKS_BY_NAME = frozendict({check.name: check for check in SOURCE_CHECKS})
GROUPS = frozendict({ING_GROUP: "Ambiguous -ing words", "style": "Style", "damage": "Damage"})


@dataclass(frozen=True, slots=True)
class SourceSettings:
    GROUP = "source-checks"

    switched_off: tuple[str, ...] = declare_stored("switched_off", ())
    max_words: int = declare_setting(
        "most_words", 25, "Words in a sentence", "A longer sentence is flagged.", bounds=(5, 200)
    )

    @property
    def checks(self) -> list[SourceCheck]:
        return [check for check in SOURCE_CHECKS if check.name not in self.switched_off]

    def select_checks(self, names: Collection[str]) -> SourceSettings:
        """Return a copy with exactly the checks in `names` enabled."""
        return replace(self, switched_off=tuple(name for name in CHECKS_BY_NAME if name not in names))


def run_source_checks(
    checks: Sequence[SourceCheck], source: SourceCheckInput
) -> list[tuple[SourceCheck, SourceViolation]]:
    """Return the violations by offset, except those on approved terms or flagged -ing words."""
    results: list[tuple[SourceCheck, SourceViolation]] = []
    flagged_offsets: set[int] = set()
    for check in checks:
        for flag in check.run(source):
            if flag.key_span and source.is_in_term(*flag.key_span):
                continue
            # Sentence length and damage are independent of any -ing word in the same span.
            is_independent = check.group == "damage" or check.run is style.check_long_sentences
            if is_independent or flagged_offsets.isdisjoint(range(flag.start, flag.end)):
                results.append((check, flag))
                if check.group == ING_GROUP:
                    flagged_offsets.update(range(flag.start, flag.end))
    return sorted(results, key=lambda result: result[1].start)
