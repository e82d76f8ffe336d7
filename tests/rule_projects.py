"""A project whose MT engine repeats one terminology error."""

from dataclasses import replace

from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.mt.configuration import add_model_to_project, install_model
from app.suggestions.pretranslation import pretranslate_project
from mt_connectors.local.model_store import list_installed_models
from tests.projects import make_project, write_tmx_file
from tm.records.event import ChangeCause
from tm.records.rule import Rule
from tm.store import rules
from tm.text.tagged import TaggedText

MT = {
    "Add a layer": "Schicht hinzufügen",
    "Hide this layer for now": "Diese Schicht vorerst ausblenden",
    "The layer is empty": "Die Schicht ist leer",
    "Work the night shift": "In der Schicht arbeiten",
    "Lock the {1>top layer<1} first": "Zuerst die {1>oberste Schicht<1} sperren",
    "Which layer comes next?": "Welche Schicht folgt?",
    "Every layer has its name": "Jede Schicht hat ihren Namen",
}
MT_FOR_MEMORY = {"Merge one layer down": "Eine Schicht vereinen", "An ozone layer": "Eine Schicht Ozon"}
MEMORY = [("Merge one layer down", "Eine Ebene vereinen"), ("An ozone layer", "Eine Schicht Ozon")]
LAYER_RULE = Rule("layer", "Schicht", "Ebene", condition="layer")


def make_layers_project(store, directory, name="Job", fill=True):
    path = write_tmx_file(directory / "mt.tmx", (MT | MT_FOR_MEMORY).items())
    model = list_installed_models().get("stub") or install_model(store, str(path), "stub")
    project = make_project(store, directory, *MT, memory=MEMORY, name=name)
    add_model_to_project(store, project.id, model)
    if fill:
        pretranslate_project(store, project.id)
    return project


def correct_segments(session, *numbers):
    """Replace "Schicht" with "Ebene" where the source contains "layer", and confirm."""
    for number in numbers:
        session.enter_segment(session.cache.order[number - 1])
        offset = session.current.target.mask_codes().find("Schicht")
        if "layer" in session.current.source.plain and offset >= 0:
            commands.insert_text(session, offset, offset + 7, TaggedText.of("Ebene"), ChangeCause.PASTE)
        confirm_segment(session)
    session.save()


def add_rule(store, project, rule=LAYER_RULE, **changes):
    with store.begin_write() as connection:
        rule_set_id = rules.ensure_project_rule_set(connection, project.id)
        return rules.add_rules(connection, rule_set_id, [replace(rule, **changes)], project.id)[0]
