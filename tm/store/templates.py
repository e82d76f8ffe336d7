"""Queries on client templates."""

from dataclasses import asdict

from sqlalchemy import insert, select, update

from tm.errors import CaesuraError
from tm.records.memory import Attachment
from tm.records.template import Template
from tm.records.term import TermAttachment
from tm.store.database import Connection, Store
from tm.store.memories import list_memories
from tm.store.mt import list_services
from tm.store.schema.templates import templates
from tm.store.staging import erase_rows, is_visible
from tm.store.terms import list_term_bases


def list_templates(connection: Connection) -> list[Template]:
    """Return the templates by name, without the memories, termbases and services that were deleted since."""
    memories = {memory.id: memory for memory in list_memories(connection)}
    term_bases = {term_base.id: term_base for term_base in list_term_bases(connection)}
    service_names = {service.name for service in list_services(connection)}
    query = select(templates.c.id, templates.c.name, templates.c.body).where(is_visible(templates))
    return [
        Template(
            template_id,
            name,
            body["client"],
            body["source_language"],
            tuple(body["target_languages"]),
            tuple(
                Attachment(**fields | {"memory": memories[fields["memory"]]})
                for fields in body["memories"]
                if fields["memory"] in memories
            ),
            tuple(TermAttachment(term_bases[id_], flag) for id_, flag in body["term_bases"] if id_ in term_bases),
            body["settings"],
            {service: host for service, host in body["consents"].items() if service in service_names},
        )
        for template_id, name, body in connection.execute(query.order_by(templates.c.name))
    ]


def get_template(connection: Connection, name: str) -> Template:
    for template in list_templates(connection):
        if template.name == name:
            return template
    raise CaesuraError(f"There is no template named “{name}”.")


def save_template(connection: Connection, template: Template) -> None:
    """Insert `template` if its id is 0, else update that row."""
    if not template.name:
        raise CaesuraError("A template needs a name.")
    if any(other.name == template.name and other.id != template.id for other in list_templates(connection)):
        raise CaesuraError(f"There is already a template named “{template.name}”.")
    body = {
        "client": template.client,
        "source_language": template.source_language,
        "target_languages": template.target_languages,
        "memories": [asdict(attachment) | {"memory": attachment.memory.id} for attachment in template.memories],
        "term_bases": [(attachment.term_base.id, attachment.writable) for attachment in template.term_bases],
        "settings": dict(template.settings),
        "consents": dict(template.consents),
    }
    statement = update(templates).where(templates.c.id == template.id) if template.id else insert(templates)
    if not connection.execute(statement, {"name": template.name, "body": body}).rowcount:
        raise CaesuraError("The template has been deleted.")


def erase_template(store: Store, template_id: int) -> None:
    erase_rows(store, templates, templates.c.id == template_id)
