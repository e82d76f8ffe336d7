"""Rebuild resources/languages from the projects that maintain the data.

python packaging/extract_language_data.py CLONES_DIRECTORY

CLONES_DIRECTORY has a Git clone, which may be bare or shallow, of each repository in `LICENCES`, under its name without
the owner. Each output file records the revision and licence of its sources.
"""

import argparse
import json
import re
import subprocess
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from babel import Locale
from babel.core import get_global
from lxml import etree
from rapidfuzz.distance import Prefix
from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from resources import ROOT
from tm.search.terms_morphology import KOREAN_ENDING_LENGTH, MIN_STEM_LENGTH, build_spelling_table

# By GitHub repository and directory.
LICENCES = {
    "google/mozc:src": "BSD-3-Clause; Google Inc.",
    "Helsinki-NLP/Tatoeba-Challenge:data": "CC-BY-2.0-FR; the contributors to Tatoeba",
    "LibreOffice/dictionaries:ar": "GPL-2.0-or-later; Ayaspell",
    "LibreOffice/dictionaries:he_IL": "AGPL-3.0-or-later; Hspell, by Nadav Har'El and Dan Kenigsberg",
    "LibreOffice/dictionaries:ko_KR": "GPL-3.0-or-later; hunspell-dict-ko, by Changwoo Ryu",
    "microsoft/Recognizers-Text:Patterns": "MIT; Microsoft Corporation",
    "undertheseanlp/underthesea:underthesea": "Apache-2.0; Underthesea",
    "unicode-org/cldr:common": "Unicode-3.0; Unicode, Inc.",
}
MIN_HEBREW_SUFFIX_COUNT = 50  # Word forms.
HEBREW_SUFFIX_LETTER_COUNT = 5
MIN_KOREAN_VERB_COUNT = 100  # Nouns that a verb must attach to.
MIN_QUESTION_COUNT, MIN_QUESTION_SHARE = 10, 0.85

type LanguageData = dict[str, Any]


class SourceReader:
    """Reads files from the clones, and records their origin."""

    def __init__(self, clones_directory: Path) -> None:
        self._clones_directory = clones_directory
        self.sources: list[dict[str, str]] = []

    def read_text(self, repository: str, path: str) -> str:
        def run_git(*arguments: str) -> str:
            clone = self._clones_directory / repository.partition("/")[2]
            return subprocess.check_output(["git", "-C", clone, *arguments], encoding="utf-8")

        revision, licence = run_git("log", "-1", "--format=%h of %cs"), LICENCES[f"{repository}:{path.split('/')[0]}"]
        self.add_source(f"github.com/{repository}: {path}", revision.strip(), licence)
        return run_git("show", f"HEAD:{path}")

    def read_xml(self, repository: str, path: str) -> Any:
        return etree.fromstring(self.read_text(repository, path).encode())

    def add_source(self, name: str, revision: str, licence: str) -> None:
        self.sources.append({"name": name, "version": revision, "licence": licence})


class AffixRule(NamedTuple):
    strip: str
    affix: str
    condition: str  # A regular expression.
    next_flags: str  # The number of the alias for the flags of the rules that may follow, or "".


class AffixFile:
    """The rules of a Hunspell .aff file, by flag."""

    def __init__(self, text: str) -> None:
        self.aliases = re.findall(r"^AF\s+(\S+)", text, re.MULTILINE)  # From index 1; the first line is a count.
        self.prefixes: dict[str, list[AffixRule]] = defaultdict(list)
        self.suffixes: dict[str, list[AffixRule]] = defaultdict(list)
        rule_pattern = r"^([PS])FX\s+(\S+)\s+(?![YN]\s+\d)(\S+)\s+([^\s/]+)/?(\S*)[ \t]+(\S+)"
        for kind, flag, strip, affix, next_flags, condition in re.findall(rule_pattern, text, re.MULTILINE):
            rule = AffixRule(strip.removeprefix("0"), affix.removeprefix("0"), condition, next_flags)
            (self.prefixes if kind == "P" else self.suffixes)[flag].append(rule)

    def apply_suffixes(self, word: str, flags: Iterable[str]) -> list[str]:
        """Return the forms that the rules of `flags` make of `word`."""
        rules = [*self.suffixes.get(flag, ()) for flag in flags]
        conditions = {condition for condition in {r.condition for r in rules} if re.search(f"{condition}$", word)}
        return [
            word.removesuffix(rule.strip) + rule.affix
            for rule in rules
            if rule.condition in conditions and word.endswith(rule.strip)
        ]


def normalise_affixes(affixes: Iterable[str], language: str) -> list[str]:
    table = build_spelling_table(language)
    return sorted(filter(str.isalpha, {affix.translate(table) for affix in affixes}))


def extract_arabic(reader: SourceReader) -> LanguageData:
    rules = AffixFile(reader.read_text("LibreOffice/dictionaries", "ar/ar.aff"))
    # Prefix flags that start with n are for indefinite nouns, and with m for definite ones.
    proclitics = [r.affix for flag, group in rules.prefixes.items() if flag[0] in "nm" for r in group if not r.strip]
    suffixes = []
    for flag, group in list(rules.suffixes.items()):
        if not re.fullmatch(
            "[A-J][A-G]", flag
        ):  # Gender, number and case. The other flags derive words, or are verbs'.
            continue
        for rule in group:
            if not rule.strip.translate(build_spelling_table("ar")).strip("\N{ARABIC LETTER HEH}"):
                pronoun_flags = re.findall("..", rules.aliases[int(rule.next_flags)]) if rule.next_flags else []
                suffixes += [rule.affix, *rules.apply_suffixes(rule.affix, pronoun_flags)]
    return {
        "article": rules.prefixes["mr"][0].affix,
        "proclitics": normalise_affixes(proclitics, "ar"),
        "suffixes": normalise_affixes(suffixes, "ar"),
    }


def extract_hebrew(reader: SourceReader) -> LanguageData:
    rules = AffixFile(reader.read_text("LibreOffice/dictionaries", "he_IL/he_IL.aff"))
    # The other rules double a first letter of the noun.
    proclitics = [rule.affix for rule in rules.prefixes["a"] if rule.condition[0] in ".["]
    # Hspell lists whole inflected words, so the suffixes are the frequent differences between a form and its lemma.
    reader.add_source("simplemma: its Hebrew dictionary", version("simplemma"), "MIT; Adrien Barbaresi")
    table, forms_by_lemma = build_spelling_table("he"), defaultdict(list)
    for form, lemma in DefaultDictionaryFactory().get_dictionary("he").items():
        forms_by_lemma[lemma.translate(table)].append(form.translate(table))
    counts = Counter[str]()
    for lemma, forms in forms_by_lemma.items():
        if len({form[0] for form in forms}) <= 2:  # A verb also changes its first letter.
            for form in forms:
                if (length := Prefix.similarity(form, lemma)) >= max(MIN_STEM_LENGTH, len(lemma) - 1):
                    counts.update(filter(None, (form[length:], lemma[length:])))
    # A single letter also ends many roots, so only the most frequent ones count.
    letters = [suffix for suffix, _ in counts.most_common() if len(suffix) == 1][:HEBREW_SUFFIX_LETTER_COUNT]
    suffixes = letters + [
        suffix for suffix, count in counts.items() if len(suffix) > 1 and count >= MIN_HEBREW_SUFFIX_COUNT
    ]
    suffixes += [suffix[0] + suffix for suffix in suffixes if suffix[0] * 2 in suffixes]  # Spellings with a double yod.
    return {
        "article": "",  # It is one letter, which many nouns also start with.
        "proclitics": normalise_affixes(proclitics, "he"),
        "suffixes": normalise_affixes(suffixes, "he"),
    }


def extract_korean(reader: SourceReader) -> LanguageData:
    rules = AffixFile(reader.read_text("LibreOffice/dictionaries", "ko_KR/ko_KR.aff"))
    flags_by_word: dict[str, set[str]] = defaultdict(set)  # Both files spell syllables as separate letters.
    entries = re.findall(r"^(\S+)/(\d+)", reader.read_text("LibreOffice/dictionaries", "ko_KR/ko_KR.dic"), re.MULTILINE)
    for word, alias in entries:
        flags_by_word[word].update(rules.aliases[int(alias)].split(","))
    particle_flags, copula_flag, plural_flag, conjugation_flag = ("530", "532", "540", "541"), "630", "14", "30"

    def list_endings(flags: Iterable[str], length: int | None = None) -> dict[str, list[str]]:
        """Return the endings after each kind of final sound. An ending that merges with the noun is left out."""
        endings = {}
        for sound, noun in {"vowel": "가", "rieul": "갈", "consonant": "간"}.items():
            forms = map(compose_syllables, rules.apply_suffixes(unicodedata.normalize("NFD", noun), flags))
            endings[sound] = sorted({form[1:][:length] for form in forms if form[0] == noun})
        return endings

    nouns = {compose_syllables(word) for word, flags in flags_by_word.items() if copula_flag in flags}
    verbs = {compose_syllables(word): word for word, flags in flags_by_word.items() if conjugation_flag in flags}
    counts = Counter(verb[2:] for verb in verbs if verb[:2] in nouns and verb[2:] in verbs)
    light_verbs = [verbs[verb] for verb, count in counts.items() if count >= MIN_KOREAN_VERB_COUNT]
    verb_forms = [*rules.apply_suffixes(verb, flags_by_word[verb]) for verb in light_verbs]
    endings = {"particles": list_endings(particle_flags), "copula": list_endings([copula_flag], KOREAN_ENDING_LENGTH)}
    first_syllables = {ending[0] for by_sound in endings.values() for group in by_sound.values() for ending in group}
    return {
        "plurals": sorted(compose_syllables(word) for word, flags in flags_by_word.items() if plural_flag in flags),
        **endings,
        # Nouns that look like a shorter noun with an ending.
        "homographs": sorted(n for n in nouns if len(n) == 2 and n[0] in nouns and n[1] in first_syllables),
        "verb_syllables": sorted({compose_syllables(form[:6])[0] for form in verb_forms}),
    }


def compose_syllables(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def extract_japanese(reader: SourceReader) -> LanguageData:
    """Map the ending of a dictionary form to the endings that replace it before an auxiliary or a particle."""
    modern_class = re.compile("一段|五段.*|サ変・−?スル|形容詞・.*段")
    connecting_form = re.compile("未然(形|ウ接続|レル接続)|連用(形|タ接続|テ接続)|仮定形")
    # A vowel stem has no ending, so the first letter of the auxiliary shows that it is a verb.
    auxiliary = (
        r"(?:助動詞,\S*特殊・(?:タ|ナイ|マス),基本形,|動詞,接尾,\S*一段,基本形,|助詞,接続助詞,\S*,(?=て$))([ぁ-ゖ])"
    )
    parts_of_speech = reader.read_text("google/mozc", "src/data/dictionary_oss/id.def")
    auxiliary_letters = set(re.findall(rf"^\d+ {auxiliary}", parts_of_speech, re.MULTILINE))
    lines = reader.read_text("google/mozc", "src/data/rules/cforms.def").splitlines()
    rows = [row[:3] for line in lines if (row := line.split()) and modern_class.fullmatch(row[0])]
    base_by_class = {name: ending for name, form, ending in rows if form == "基本形"}
    endings: dict[str, set[str]] = defaultdict(set)
    for name, form, ending in rows:
        if connecting_form.fullmatch(form) and ending != base_by_class[name]:
            endings[base_by_class[name]] |= auxiliary_letters if ending == "*" else {ending}
    # The verbs that Mozc joins to the same nouns as する.
    joins = reader.read_text("google/mozc", "src/data/rules/segmenter.def")
    endings[base_by_class["サ変・スル"]].update(
        re.findall(r"\^名詞,サ変接続 動詞,自立,\S*一段,\*,(\w+)る false", joins)
    )
    shortest = {base: sorted(e for e in forms if e[:-1] not in forms) for base, forms in sorted(endings.items())}
    return {"conjugations": shortest}


def extract_eras(reader: SourceReader) -> LanguageData:
    """Return the Gregorian year before the first of each era, for the calendars that have Gregorian months."""
    supplemental = reader.read_xml("unicode-org/cldr", "common/supplemental/supplementalData.xml")
    offsets = {
        (calendar, era.get("type")): int(era.get("start").rsplit("-", 2)[0]) - 1
        for calendar in ("buddhist", "japanese", "roc")
        for era in supplemental.iterfind(f"calendarData/calendar[@type='{calendar}']/eras/era[@start]")
    }
    default_offsets = {}
    for preference in supplemental.iterfind("calendarPreferenceData/calendarPreference"):
        if offset := offsets.get((preference.get("ordering").split()[0], "0")):
            for territory in preference.get("territories").split():
                default_offsets[get_global("likely_subtags")[f"und_{territory}"].partition("_")[0]] = offset
    named_offsets: dict[str, dict[str, int]] = defaultdict(dict)
    for locale in ("ja", "km", "ko", "lo", "th", "zh", "zh_Hant"):
        calendars = reader.read_xml("unicode-org/cldr", f"common/main/{locale}.xml").find("dates/calendars")
        for (calendar, number), offset in offsets.items():
            names = calendars.xpath(f"calendar[@type='{calendar}']/eras/*/era[@type='{number}']/text()")
            # CLDR marks an inherited name with arrows.
            named_offsets[locale.partition("_")[0]] |= {n: offset for n in names if len(n) > 1 and n[0].isalpha()}
    return {"by_name": named_offsets, "by_language": default_offsets}


def extract_number_words(reader: SourceReader) -> LanguageData:
    """Return, by language and value, the words that CLDR's spelling rules lack. The value -1 means "minus"."""
    words: dict[str, dict[int, list[str]]] = {}
    for language in ("ar", "en", "fr", "hi", "nl", "sv", "tr"):
        name = Locale(language).english_name
        text = reader.read_text("microsoft/Recognizers-Text", f"Patterns/{name}/{name}-Numbers.yaml")
        minus_words = re.findall(r"<negTerm>\(*([^\s()\\]+)", text)
        words[language] = {-1: sorted({*alternatives.split("|") for alternatives in minus_words})}
        if language == "fr":  # It has two ordinals for 2.
            words[language][2] = re.findall(r"^\s+(\w+): 2$", text.partition("\nOrdinalNumberMap")[2], re.MULTILINE)
    return {"words": words}


def extract_question_endings(reader: SourceReader) -> LanguageData:
    """Return the letters that end translations of English questions, and few other sentences."""
    letters = []
    for language in ("jpn", "kor", "zho"):
        sentence_counts, question_counts = Counter[str](), Counter[str]()
        text = reader.read_text("Helsinki-NLP/Tatoeba-Challenge", f"data/test/eng-{language}/test.txt")
        for mark, letter in re.findall(r"([.?])\t[^\t\n]*([^\W\d\0-\x7f])[.?。？]$", text, re.MULTILINE):
            sentence_counts[letter] += 1
            question_counts[letter] += mark == "?"
        letters += [
            letter
            for letter, count in question_counts.items()
            if count >= max(MIN_QUESTION_COUNT, MIN_QUESTION_SHARE * sentence_counts[letter])
        ]
    return {"letters": sorted(letters)}


def extract_abbreviations(reader: SourceReader) -> LanguageData:
    """Return the abbreviations that yasbd lacks. The source is a trained model, so only those without a vowel count."""
    path = "underthesea/pipeline/sent_tokenize/punkt_params.json"
    words = json.loads(reader.read_text("undertheseanlp/underthesea", path))["abbrev_types"]
    return {"vi": sorted(word for word in words if word.isascii() and re.fullmatch("[b-df-hj-np-tv-xz]{2,}", word))}


EXTRACTORS = {
    "abbreviations": extract_abbreviations,
    "ar": extract_arabic,
    "eras": extract_eras,
    "he": extract_hebrew,
    "ja": extract_japanese,
    "ko": extract_korean,
    "number-words": extract_number_words,
    "question-endings": extract_question_endings,
}


def format_language_data(language_data: LanguageData) -> str:
    """Return JSON with each list of words on one line."""
    text = json.dumps(language_data, ensure_ascii=False, indent=1)
    return re.sub(r'\[\s+("[^\]{]*")\s+\]', lambda match: f"[{' '.join(match[1].split())}]", text) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones_directory", type=Path)
    parser.add_argument("--only", choices=EXTRACTORS, nargs="+", default=list(EXTRACTORS))
    options = parser.parse_args()
    for name in options.only:
        reader = SourceReader(options.clones_directory)
        language_data = EXTRACTORS[name](reader)
        text = format_language_data({"sources": reader.sources, **language_data})
        (ROOT / "languages" / f"{name}.json").write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
