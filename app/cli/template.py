"""`caesura template`: client templates."""

from collections.abc import Sequence
from dataclasses import replace

import click

from app.analysis.pricing import Rates
from app.cli.common import json_option, open_store, print_result
from app.cli.settings import apply_assignments
from app.memories.catalog import get_memory
from app.projects import templates
from app.projects.catalog import get_project
from app.terminology.catalog import get_term_base
from tm.errors import CaesuraError
from tm.records.engine import MtSettings
from tm.records.memory import Attachment
from tm.records.template import Template
from tm.records.term import TermAttachment
from tm.text.languages import normalise_tag


@click.group("template")
def template_group() -> None:
    """Save, list and delete client templates, which `import --template` applies."""


@template_group.command("save")
@click.argument("name")
@click.option("--from", "project", help="Take the languages, resources, engines, checks and rates of this project.")
@click.option("--client", help="Default: the project's client, else NAME.")
@click.option("--source-lang")
@click.option("--target-lang", "target_langs", multiple=True, help="May be repeated.")
@click.option("--memory", "memory_names", multiple=True, help="Add a read-only memory. May be repeated.")
@click.option("--write-memory", help="Add the memory that confirmed segments go to.")
@click.option("--termbase", "term_base_names", multiple=True, help="Add a read-only termbase. May be repeated.")
@click.option("--rates", "rate_assignments", multiple=True, metavar="SETTING=VALUE", help="As for `analyse`.")
@click.option("--share", is_flag=True, help="Allow a memory or termbase that another client's projects use.")
def save_template(
    name: str,
    project: str | None,
    client: str | None,
    source_lang: str | None,
    target_langs: Sequence[str],
    memory_names: Sequence[str],
    write_memory: str | None,
    term_base_names: Sequence[str],
    rate_assignments: Sequence[str],
    share: bool,
) -> None:
    """Create a template, or change the one with this name."""
    store = open_store()
    template = next((template for template in templates.list_templates(store) if template.name == name), Template())
    if project:
        setup = templates.build_template(store, get_project(store, project))
        if template.id and setup.client and setup.client.casefold() != template.client.casefold():
            raise CaesuraError(f"The template is for “{template.client}”, but the project is for “{setup.client}”.")
        template = replace(setup, id=template.id, client=template.client or setup.client)
    memories = {attachment.memory: attachment for attachment in template.memories}
    for memory_name in (*filter(None, [write_memory]), *memory_names):
        memory = get_memory(store, memory_name)
        memories[memory] = replace(memories.get(memory, Attachment(memory)), writable=memory_name == write_memory)
    term_bases = {attachment.term_base: attachment for attachment in template.term_bases}
    for term_base_name in term_base_names:
        term_base = get_term_base(store, term_base_name)
        term_bases[term_base] = TermAttachment(term_base, False)
    template = replace(
        template,
        name=name,
        client=client or template.client,
        source_language=normalise_tag(source_lang or template.source_language),
        target_languages=tuple(dict.fromkeys(map(normalise_tag, target_langs))) or template.target_languages,
        memories=tuple(memories.values()),
        term_bases=tuple(term_bases.values()),
    )
    rates = apply_assignments(templates.get_template_settings(template, Rates), rate_assignments)
    try:
        templates.save_template(store, templates.replace_template_settings(template, rates), share)
    except templates.SharedResourceError as error:
        raise CaesuraError(f"{str(error).removesuffix('.')}; give --share if that is intended.") from error


@template_group.command("list")
@json_option
def list_templates(as_json: bool) -> None:
    """List the templates."""
    for template in templates.list_templates(open_store()):
        rates = templates.get_template_settings(template, Rates)
        record = {
            "template": template.name,
            "client": template.client,
            "source": template.source_language,
            "targets": template.target_languages,
            "memories": [{"memory": a.memory.name, "writable": a.writable} for a in template.memories],
            "termbases": [{"termbase": a.term_base.name, "writable": a.writable} for a in template.term_bases],
            "engines": templates.get_template_settings(template, MtSettings).engines,
            "word_rate": rates.word_rate,
            "currency": rates.currency,
            "minimum_fee": rates.minimum_fee,
        }
        languages = f"{template.source_language} → {', '.join(template.target_languages)}"
        print_result(record, as_json, f"{template.name}\t{languages}\t{templates.describe_template(template)}")


@template_group.command("delete")
@click.argument("name")
def delete_template(name: str) -> None:
    """Erase a template. Its memories and termbases stay."""
    store = open_store()
    templates.delete_template(store, templates.get_template(store, name))
