"""`caesura align install` and `uninstall`, and the option that selects the installed encoder."""

from pathlib import Path

import click

from app.alignment.encoder_install import ENCODER_NAMES, install_encoder, is_encoder_installed, remove_encoder
from app.cli.common import PATH, show_progress

model_option = click.option(
    "--model",
    type=click.Choice(ENCODER_NAMES, case_sensitive=False),
    callback=lambda context, parameter, name: name or "",
    help="Use this multilingual encoder; see `caesura align install`.",
)
_name_argument = click.argument(
    "name", type=click.Choice(ENCODER_NAMES, case_sensitive=False), default=ENCODER_NAMES[0]
)


@click.command("install")
@_name_argument
@click.option("--from", "source", type=PATH, help="A directory with config.json, vocab.txt and model.safetensors.")
def install_model(name: str, source: Path | None) -> None:
    """Download the multilingual encoder (1.9 GB) from huggingface.co, and convert it (440 MB)."""
    if is_encoder_installed(name) and not source:
        click.echo(f"{name} is already installed.")
        return
    with show_progress("Installing") as progress:
        directory = install_encoder(name, source, progress)
    click.echo(f"Installed {name} in {directory}.")


@click.command("uninstall")
@_name_argument
def uninstall_model(name: str) -> None:
    """Delete the multilingual encoder."""
    message = f"Deleted {name}." if is_encoder_installed(name) else f"{name} is not installed."
    remove_encoder(name)
    click.echo(message)


COMMANDS = [install_model, uninstall_model]
