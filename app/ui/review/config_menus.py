"""Menus for loading and saving a typology, a specification or guidelines."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from app.review.config_files import ReviewConfig, load_built_in_configs, read_review_config, write_review_config
from app.ui.core.shell import Shell
from app.ui.widgets import forms

_FILE_FILTER = "TOML (*.toml)"


def make_config_button[ConfigT: ReviewConfig](
    shell: Shell,
    text: str,
    kind: type[ConfigT],
    on_loaded: Callable[[ConfigT], object],
    get_current: Callable[[], ReviewConfig],
) -> QPushButton:
    """Return a button whose menu loads a built-in config or a file, or saves the current one."""
    button = QPushButton(text, autoDefault=False)
    menu = QMenu(button)

    def add_action(title: str, handler: Callable[[], object]) -> None:
        menu.addAction(forms.to_menu_text(title), lambda: forms.run_guarded(handler, button))

    def load_config() -> None:
        for path in shell.files.choose_files(f"Load {kind.KIND}", _FILE_FILTER):
            on_loaded(read_review_config(kind, path))

    def save_config() -> None:
        if path := shell.files.choose_save_path(f"Save {kind.KIND}", f"{kind.KIND}.toml", _FILE_FILTER):

            def write_file() -> None:
                write_review_config(get_current(), path)
                shell.notifier.show_status(f"Saved {path}.")

            shell.files.save_output(write_file)

    for config in load_built_in_configs(kind).values():
        add_action(config.title, partial(on_loaded, config))
    add_action("From a file…", load_config)
    menu.addSeparator()
    add_action("Save the present one as a file…", save_config)
    button.setMenu(menu)
    return button
