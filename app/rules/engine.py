"""Running rules."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import regex

from tm.errors import CaesuraError
from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.limits import MAX_SEGMENT_LENGTH
from tm.records.rule import MatchPosition, Rule, RuleStage
from tm.text.edits import Edit
from tm.text.languages import LanguageFit, LanguagePair, compare_languages, normalise_tag
from tm.text.substitution import (
    TAG,
    RegexMatch,
    apply_edits,
    compile_pattern,
    convert_regex_errors,
    find_edits_across_tags,
    strip_formatting,
)
from tm.text.tagged import TaggedText
from tm.text.user_patterns import PatternLimitError

POSITION_LABELS = {
    MatchPosition.ANYWHERE: "anywhere",
    MatchPosition.START: "at the start",
    MatchPosition.END: "at the end",
    MatchPosition.OPENING: "in front of a word",
    MatchPosition.CLOSING: "behind a word",
}
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_LETTER = rf"[^\W{UNSPACED_SCRIPTS}]"  # In a script that separates words with spaces.
_IS_LETTER = regex.compile(_LETTER).match
_LOOKAROUNDS = {
    MatchPosition.ANYWHERE: ("", ""),
    MatchPosition.START: (r"(?<=^\s*)", ""),
    MatchPosition.END: ("", r"(?=\s*$)"),
    MatchPosition.OPENING: (r"(?<![^\s(\[])", r"(?=\S)"),
    MatchPosition.CLOSING: (r"(?<=[^\s(\[])", r"(?!\w)"),
}
_FUNCTION = regex.compile(r"\\\\(*SKIP)(*FAIL)|\\([TU])<(\w+)>")
_LANGUAGE = regex.compile(r"[a-z]{2,3}(-[A-Za-z0-9]{1,8})*")
_MAX_PATTERN_LENGTH = 10_000  # Characters in a pattern, condition or replacement.


class CompiledRule:
    """One compiled rule. Callers must translate regex errors, as `validate_rule` does."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._table = {word.casefold(): value for word, value in rule.table}
        named_lists = {"words": [word for word, _ in rule.table], "values": list(self._table.values())}
        body, condition = rule.pattern, rule.condition
        if not rule.is_regex:
            body, condition = _build_literal_pattern(body), _build_literal_pattern(condition)
        # Compiled alone for correct error offsets.
        compile_pattern(body, rule.match_case, **named_lists)
        before, after = _LOOKAROUNDS[rule.place]
        body = f"{before}(?:{body}){after}" if before or after else body
        if not rule.is_regex and rule.pattern in rule.replacement:
            # "Akku" → "Akku-Pack" must skip an existing "Akku-Pack".
            body = f"{_build_literal_pattern(rule.replacement)}(*SKIP)(*FAIL)|{body}"
        self._pattern = compile_pattern(body, rule.match_case, **named_lists)
        self._condition = compile_pattern(condition, False, **named_lists) if condition else None
        self._template = _FUNCTION.split(rule.replacement)

    def applies_to(self, languages: LanguagePair, engine: str | None = None) -> bool:
        rule = self.rule
        targets = rule.target_languages or [""]
        return (
            _covers_language(rule.source_language, languages.source)
            and any(_covers_language(target, languages.target) for target in targets)
            and (engine is None or rule.engine.casefold() in ("", engine.casefold()))
        )

    def find_edits(self, source: TaggedText, text: TaggedText) -> list[Edit]:
        """Return the rule's edits to `text`, which is `source` or a translation of it."""
        if not self._pattern.search(strip_formatting(text)):
            return []
        if self._condition and not self._condition.search(strip_formatting(source)):
            return []
        edits, length = [], len(text)
        for edit in find_edits_across_tags(text, self._pattern, self._expand_replacement):
            edits.append(edit)
            length += len(edit.inserted) - len(edit.removed)
            if length > MAX_SEGMENT_LENGTH:
                raise PatternLimitError("The replacement makes a segment too long.")
        return edits

    def check_template(self) -> None:
        """Raise if the replacement refers to a group that the pattern lacks."""
        names = {number: name for name, number in self._pattern.groupindex.items()}
        numbers = range(1, self._pattern.groups + 1)
        empty_pattern = "".join(f"(?P<{names[n]}>)" if n in names else "()" for n in numbers)
        if match := regex.match(empty_pattern, ""):
            self._expand_replacement(match)

    def _expand_replacement(self, match: RegexMatch) -> str:
        if not self.rule.is_regex:
            keeps_capital = not self.rule.match_case and self.rule.pattern[:1].islower()
            new = self.rule.replacement
            return _copy_capitalisation(match[0], new) if keeps_capital else new
        pieces = [match.expand(self._template[0])]
        for index in range(1, len(self._template), 3):
            function, group, rest = self._template[index : index + 3]
            text = match[int(group) if group.isdecimal() else group] or ""
            if function == "T":
                pieces.append(_copy_capitalisation(text, self._table.get(text.casefold(), text)))
            else:
                pieces.append(text[:1].upper() + text[1:])
            pieces.append(match.expand(rest))
        return FORBIDDEN_CHARACTERS.sub("", "".join(pieces))


@dataclass(frozen=True, slots=True)
class RewriteResult:
    text: TaggedText
    fired: tuple[str, ...] = ()  # The rules' names.


class RuleEngine:
    """Applies rules in sequence. A rule that exceeds a time or size limit is disabled."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = [rule for rule in rules if rule.enabled]
        self.problems: list[str] = []
        self._compiled_rules = [CompiledRule(rule) for rule in self.rules]
        self._applicable_cache: dict[tuple[RuleStage, LanguagePair, str], list[CompiledRule]] = {}

    def get_applicable_rules(self, stage: RuleStage, languages: LanguagePair, engine: str) -> list[CompiledRule]:
        key = stage, languages, engine
        if key not in self._applicable_cache:
            stage_rules = (r for r in self._compiled_rules if r.rule.stage is stage)
            self._applicable_cache[key] = [r for r in stage_rules if r.applies_to(languages, engine)]
        return self._applicable_cache[key]

    def rewrite_source(
        self, source: TaggedText, languages: LanguagePair, engine: str, terms: Collection[str] = ()
    ) -> RewriteResult:
        """Apply the pre-MT rules to `source`, skipping any that would break one of `terms`."""
        return self._apply_rules(self.get_applicable_rules(RuleStage.BEFORE, languages, engine), source, source, terms)

    def rewrite_output(
        self,
        source: TaggedText,
        output: TaggedText,
        languages: LanguagePair,
        engine: str,
        excluded_names: Collection[str] = (),
    ) -> RewriteResult:
        """Apply the post-MT rules to `output`, except those in `excluded_names`."""
        rules = self.get_applicable_rules(RuleStage.AFTER, languages, engine)
        return self._apply_rules([r for r in rules if r.rule.name not in excluded_names], source, output, ())

    def _apply_rules(
        self, rules: list[CompiledRule], source: TaggedText, text: TaggedText, terms: Collection[str]
    ) -> RewriteResult:
        fired = []
        for compiled_rule in rules:
            try:
                edits = compiled_rule.find_edits(source, text)
            except TimeoutError, MemoryError, PatternLimitError:
                self._disable_rule(compiled_rule)
                continue
            new = apply_edits(text, edits) if edits else text
            if edits and new.plain.strip() and all(t in new.plain for t in terms if t in text.plain):
                text = new
                fired.append(compiled_rule.rule.name)
        return RewriteResult(text, tuple(fired))

    def _disable_rule(self, compiled_rule: CompiledRule) -> None:
        self._compiled_rules.remove(compiled_rule)
        self._applicable_cache.clear()
        self.problems.append(
            f"The rule “{compiled_rule.rule.name}” exceeded its time or size limit and was "
            "stopped; simplify its pattern."
        )


def validate_rule(rule: Rule) -> Rule:
    """Return `rule` normalised for storage, or raise `CaesuraError` if it is invalid."""
    if not (rule.pattern if rule.is_regex else rule.pattern.strip()):
        raise CaesuraError("A rule needs a non-empty pattern.")
    if max(map(len, (rule.pattern, rule.condition, rule.replacement))) > _MAX_PATTERN_LENGTH:
        raise CaesuraError(f"A pattern or replacement can have at most {_MAX_PATTERN_LENGTH:,} characters.")
    if TAG in rule.replacement or FORBIDDEN_CHARACTERS.search(rule.replacement):
        raise CaesuraError("The replacement contains a control character, which cannot be exported.")
    if not rule.table and any(r"\L<" in text for text in (rule.pattern, rule.condition)):
        raise CaesuraError(r"The pattern uses \L<…>, but the rule has no table.")
    source = normalise_tag(rule.source_language)
    targets = tuple(map(normalise_tag, regex.findall(r"[^,;\s]+", " ".join(rule.target_languages))))
    for tag in filter(None, (source, *targets)):
        if not _LANGUAGE.fullmatch(tag):
            raise CaesuraError(f"“{tag}” is not a language tag; write one such as de or pt-BR.")
    rule = replace(rule, source_language=source, target_languages=targets)
    rule = replace(rule, name=rule.name.strip() or describe_rule(rule), engine=rule.engine.strip())
    with convert_regex_errors():
        CompiledRule(rule).check_template()
    return rule


def describe_rule(rule: Rule) -> str:
    """Return a description of `rule`, used as its default name."""
    position = "" if rule.place is MatchPosition.ANYWHERE else f" {POSITION_LABELS[rule.place]}"
    condition = f" (source: {rule.condition})" if rule.condition else ""
    return f"{rule.pattern} → {rule.replacement or 'nothing'}{position}{condition}"


def describe_scope(rule: Rule) -> str:
    """Format the languages and the engine that `rule` applies to."""
    languages = f"{rule.source_language or 'any'} → {', '.join(rule.target_languages) or 'any'}"
    return f"{languages}, {rule.engine}" if rule.engine else languages


def _build_literal_pattern(text: str) -> str:
    """Return a regex that matches `text` as whole words with any whitespace between them."""
    if not text:
        return ""
    body = r"\s+".join(map(regex.escape, regex.split(r"\s+", text)))
    start = f"(?<!{_LETTER})" if _IS_LETTER(text[0]) else ""
    return start + body + (f"(?!{_LETTER})" if _IS_LETTER(text[-1]) else "")


def _copy_capitalisation(old: str, new: str) -> str:
    return new[:1].upper() + new[1:] if old[:1].isupper() else new


def _covers_language(rule_language: str, language: str) -> bool:
    return not rule_language or compare_languages(rule_language, language) >= LanguageFit.GENERAL
