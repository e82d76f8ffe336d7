"""Options shared by the commands that read text files and term files."""

import click

from tm.decoding import normalise_encoding
from tm.errors import InputError


def _validate_encoding(context: click.Context, parameter: click.Parameter, encoding: str) -> str:
    try:
        return normalise_encoding(encoding)
    except InputError as error:
        raise click.BadParameter(error.cause) from error


encoding_option = click.option(
    "--encoding",
    default="",
    metavar="NAME",
    callback=_validate_encoding,
    help="Of text and CSV input without a byte-order mark, such as windows-1252. Default: UTF-8.",
)

status_option = click.option(
    "--status",
    "status_assignments",
    multiple=True,
    metavar="VALUE=STATUS",
    help="Read this term status as preferred, admitted or forbidden. Can be repeated.",
)
