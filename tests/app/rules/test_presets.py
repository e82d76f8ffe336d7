"""Examples come from Aranberri (2009) and Rico and Ariano (2014), or were written for Caesura."""

from functools import cache

import pytest

from app.rules.engine import RuleEngine
from app.rules.yaml_io import list_preset_names, load_preset
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

TITLE_SUFFIX = " bv Control for Microsoft SQL Server"


@cache
def load_rule_engine(name):
    return RuleEngine(load_preset(name).rules)


def rewrite_source(name, language, source):
    pair = LanguagePair("en-US", language)
    return str(load_rule_engine(name).rewrite_source(TaggedText.parse(source), pair, "any").text)


def repair_output(name, language, source, output):
    texts = TaggedText.parse(source), TaggedText.parse(output)
    return str(load_rule_engine(name).rewrite_output(*texts, LanguagePair("en", language), "any").text)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Installing" + TITLE_SUFFIX, "Installation of" + TITLE_SUFFIX),
        ("Creating a job", "Creation of a job"),
        ("Configuring devices", "Configuration of devices"),
        ("Adding a user", "Addition of a user"),
        ("Using the console", "Use of the console"),
        ("Backing up data", "Backup of data"),
        ("  • Installing agents", "  • Installation of agents"),
        ("About creating jobs", "About creation of jobs"),
        ('See "Adding a user" on page 4.', 'See "Addition of a user" on page 4.'),
        ("{1>Installing<1} the {2>agent<2}", "{1>Installation of<1} the {2>agent<2}"),
        ("Installing {1}", "Installation of {1}"),
        ("Pending Jobs", None),
        ("Installing", None),
        ("Connecting to a server", None),
        ("Installing and configuring devices", None),
        ("Installing the agent takes an hour.", None),
        ("Notes on installing agents", None),
        ("installing agents", None),
    ],
)
def test_gerund_title_is_rewritten_as_noun_phrase(source, expected):
    assert rewrite_source("titles-as-nouns", "de", source) == (expected or source)


def test_gerund_title_is_rewritten_as_imperative_only_for_spanish():
    assert rewrite_source("titles-as-imperatives", "es-MX", "Installing" + TITLE_SUFFIX) == "Install" + TITLE_SUFFIX
    assert rewrite_source("titles-as-imperatives", "es", "Pending Jobs") == "Pending Jobs"
    assert rewrite_source("titles-as-imperatives", "es", "Running Jobs") == "Running Jobs"
    assert rewrite_source("titles-as-imperatives", "de", "Installing it") == "Installing it"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "When creating a script file, do not include all entries",
            "When you create a script file, do not include all entries",
        ),
        ("Also, when using ADBO note the following:", "Also, when you use ADBO note the following:"),
        (
            "When contacting the Technical Support group, please have the following:",
            "When you contact the Technical Support group, please have the following:",
        ),
        (
            "Select Display filegroups when creating new backup jobs.",
            "Select Display filegroups when you create new backup jobs.",
        ),
        ("You can wait when {1>saving<1} it.", "You can wait when {1>you save<1} it."),
        ("This option is only available when performing full backups.", None),
        ("When selecting databases to back up, the databases must be local to the server.", None),
        ("The limit was reached when attempting to add a new revision.", None),
        ("Access is denied when opening the file.", None),
        ("When opening the file, access is denied.", None),
    ],
)
def test_when_clause_gets_subject_you_only_if_implied_subject_is_the_reader(source, expected):
    assert rewrite_source("when-you", "fr", source) == (expected or source)
    assert rewrite_source("when-you", "de", source) == source


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        (
            "Uninstalling from Solaris target computers",
            "El desinstalar de los equipos de destino de Solaris",
            "Desinstalar de los equipos de destino de Solaris",
        ),
        ("The installation location", "El lugar de instalación", None),
        ("Mounting location", "El lugar de instalación", None),
        ("The duty to report", "El deber de informar", None),
        (
            "Symantec recommends storing the catalogs",
            "Symantec recomienda el almacenar de los catálogos",
            "Symantec recomienda el almacenamiento de los catálogos",
        ),
        ("Java-based programs", "programas Java-basado", "programas basados en Java"),
        ("a Java-based program", "un programa Java-basado", "un programa basado en Java"),
        ("the function", "el función", "la función"),
        ("The function", "El {1>función<1}", "La {1>función<1}"),
        ("3 p.m.", "3 p.m.", "las 15:00 h."),
        ("at 2:10 p.m.", "a las 2:10 p.m.", None),
        ("18th Century", "18° Siglo", "siglo XVIII"),
        ("2013-2014 school year", "2013-2014 año escolar", "año escolar 2013-2014"),
        ("Creating a job", "Creando una tarea", "Crear una tarea"),
        ("Creating a job...", "Creando una tarea...", None),
        ("It is to cover costs", "es cubrir", "cubrirá"),
        ("The aim is to cover costs", "El fin es cubrir", None),
        ("They will be receiving it", "estarán recibiendo", "recibirán"),
        ("It is here", "es está", "está"),
        ("for", "para por", "para"),
    ],
)
def test_spanish_preset_repairs_mt_output(source, output, expected):
    assert repair_output("spanish-repairs", "es", source, output) == (expected or output)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Avoid using it", "Évitez en utilisant cela", "Évitez d'utiliser cela"),
        ("We recommend creating one", "Nous recommandons créant", "Nous recommandons de créer"),
        (
            "It includes installing the agents",
            "Cela inclut installant les agents",
            "Cela inclut l'installation des agents",
        ),
        ("Avoid this by using it", "Évitez en utilisant cela", None),
    ],
)
def test_french_preset_repairs_mt_output(source, output, expected):
    assert repair_output("french-repairs", "fr-CA", source, output) == (expected or output)


def test_every_preset_description_mentions_rule_based_engine():
    assert len(list_preset_names()) == 5
    assert all("rule-based engine" in load_preset(name).description for name in list_preset_names())
