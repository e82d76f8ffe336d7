"""HTML reports: self-contained pages from resources/templates, in which all text is escaped."""

from pathlib import Path

lazy import jinja2

from resources import ROOT
from tm.outputs import write_output
from tm.text.languages import is_right_to_left


def render_page(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["direction"] = lambda tag: "rtl" if is_right_to_left(tag) else "ltr"
    return environment.get_template(template).render(values)


def write_page(path: Path, template: str, **values: object) -> None:
    with write_output(path) as temp_path:
        temp_path.write_text(render_page(template, **values), encoding="utf-8")
