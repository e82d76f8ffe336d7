import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.nlp.pos_tagger import LITERAL, tag_sentences
from app.qa.source.flag import SourceCheckInput
from app.qa.source.registry import CHECKS_BY_NAME, SOURCE_CHECKS, SourceSettings, run_source_checks

# The examples of Aranberri (2009), chapter 4, with the words to flag, or None.
PUBLISHED_EXAMPLES = {
    "reduced-relative": [
        ("The drive containing the Backup-to-disk folder is full.", "drive containing"),
        ("The name of the computer running the remote agent", "computer running"),
        ("To create an XML file containing all parameters, use the /XML", "file containing"),
        ("Number of mounts occurring since the last cleaning job.", "mounts occurring"),
        ("Utility partitions being restored must belong to the same vendor.", "partitions being"),
        ("Configuring media servers for robotic library sharing", None),
        ("We recommend that you install bv-Control for UNIX using install.sh", None),
    ],
    "implicit-subject": [
        (
            "The queries execute in the UNIX user context after authenticating the native user credentials.",
            "after authenticating",
        ),
        ("The number of errors encountered while trying to locate data.", "while trying"),
        (
            "This will allow you to test the fibre connections before designating a new database server.",
            "before designating",
        ),
        (
            "The specified disk storage limit was reached when attempting to add a new revision to"
            " the desktop user data folder.",
            "when attempting",
        ),
        (
            "When selecting databases to back up, the databases must be local to the Lotus Domino server.",
            "When selecting",
        ),
        ("This option is only available when performing full backups.", "when performing"),
        ("Select Display filegroups when creating new backup jobs.", None),
        ("After checking the check box, type the destination database name.", None),
        ("You must include a Sylink.xml file that gets created after installing and using ProductName Console.", None),
        (
            "When restoring files, direct those files to the virtual server or the controlling node of the resource.",
            None,
        ),
        ("When creating a script file, do not include all entries", None),
        ("Also, when using ADBO note the following:", None),
        ("When contacting the Technical Support group, please have the following:", None),
    ],
    "missing-article": [
        ("Create cleaning job", "cleaning job"),
        ("Configuring notification in CASO", "Configuring notification"),
        ("Using resource discovery to search for new resources", "Using resource discovery"),
        (
            "Unregistering UNIX agent-based target machine from the Information Server",
            "Unregistering UNIX agent-based target machine",
        ),
        ('"About redirecting Exchange storage group and database restores" on page 1260', None),
        ("Create a cleaning job", None),
    ],
}


def get_flagged_texts(text, *check_names, **context):
    checks = [CHECKS_BY_NAME[name] for name in check_names] or SOURCE_CHECKS
    flags = run_source_checks(checks, SourceCheckInput(text, **context))
    return [text[flag.start : flag.end] for _, flag in flags]


@pytest.mark.parametrize(
    ("rule", "text", "words"), [(rule, *case) for rule in PUBLISHED_EXAMPLES for case in PUBLISHED_EXAMPLES[rule]]
)
def test_rules_match_published_examples(rule, text, words):
    assert get_flagged_texts(text, rule) == ([words] if words else [])


@pytest.mark.parametrize("label", ["Scaling factor", "Closing Date", "Parsing error", "Shipping address for the order"])
def test_label_is_not_flagged_for_missing_article(label):
    assert get_flagged_texts(label, "missing-article") == []


@pytest.mark.parametrize("heading", ["Replacing Filter", "Parsing line", "Error scaling image"])
def test_action_heading_with_bare_noun_is_flagged_for_missing_article(heading):
    assert get_flagged_texts(heading, "missing-article")


@pytest.mark.parametrize("check", SOURCE_CHECKS, ids=lambda check: check.name)
def test_check_flags_its_examples_and_accepts_their_rewrites(check):
    def check_example(example):
        text, _, next_text = example.partition(" ¶ ")
        return get_flagged_texts(text, check.name, next_text=next_text, is_misspelt="vavle".__eq__)

    assert check.explanation
    assert check.examples
    for invalid_text, valid_text in check.examples:
        assert len(check_example(invalid_text)) == 1, invalid_text
        assert check_example(valid_text) == [], valid_text


@pytest.mark.parametrize(
    "text",
    [
        "Wash your hands before eating.",
        "Bring a string during the morning.",
        "Installing software",
        "Replacing filters",
        "Installing Windows on a laptop",
        "The door is closed.",
        "Use pre- and post-processing.",
        "Copy %1$s to {folder} at 10am.",
        "Do not unplug it. Unless it smokes, leave it on.",
        "",
    ],
)
def test_plain_english_is_not_flagged(text):
    assert get_flagged_texts(text) == []


def test_ing_rule_flag_suppresses_overlapping_flags():
    text = "The parts being tested stay hot."
    assert get_flagged_texts(text, "passive") == ["being tested"]
    assert get_flagged_texts(text) == ["parts being"]


def test_term_exempts_its_ing_word_and_counts_as_one_noun():
    assert get_flagged_texts("Create paging file") == ["paging file"]
    assert get_flagged_texts("Create paging file", term_spans=[(7, 18)]) == []
    assert get_flagged_texts("Create paging file", term_spans=[(14, 18)]) == ["paging file"]
    assert get_flagged_texts("Check the water pump pressure sensor.", term_spans=[(10, 20)]) == []


def test_word_limit_is_per_sentence_and_inclusive():
    text = "One two three four five six. One two three four five six seven."
    assert get_flagged_texts(text, "long-sentence", max_words=6) == ["One two three four five six seven."]


def test_selecting_checks_preserves_word_limit():
    settings = SourceSettings(max_words=60).select_checks({"passive"})
    assert ([check.name for check in settings.checks], settings.max_words) == (["passive"], 60)


def test_placeholders_and_paths_are_literals_and_shortcut_marks_are_dropped():
    (words,) = tag_sentences("_Copy %1$s to /usr/bin or getName()")
    assert [word.text for word in words if word.tag == LITERAL] == ["%1$s", "/usr/bin", "getName()"]
    assert words[0].text == "Copy"


def test_model_file_in_working_directory_is_not_loaded(tmp_path, monkeypatch):
    from app.nlp import pos_tagger

    (tmp_path / "morphmodel_en.pgz").write_text("not a model")
    monkeypatch.chdir(tmp_path)
    assert pos_tagger._load_model.__wrapped__().tag_sent(["the"], taglevel=0) == ["AT0"]


TEXT = "when being using the file is not you , . ( %s \ufffc _ n't 😀 İ ² sure this"
FRAGMENTS = [*TEXT.split(), "\n"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=12).map(" ".join))
def test_flag_offsets_are_within_text_bounds(text):
    for _, flag in run_source_checks(SOURCE_CHECKS, SourceCheckInput(text, max_words=5, next_text="a")):
        assert 0 <= flag.start < flag.end <= len(text)
