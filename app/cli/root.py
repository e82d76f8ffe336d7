"""The `caesura` command: its options, its table of subcommands, and how errors are shown."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, override

import click

from tm.errors import CaesuraError, LanguagesNeededError, TargetLanguageNeededError, convert_system_errors
lazy from app.cli import (
    align,
    analyse,
    changes,
    compare,
    complete,
    documents,
    draft,
    gaze,
    handoff,
    importing,
    its,
    judge,
    log,
    memory,
    mt,
    pretranslate,
    project,
    qa,
    review,
    rules,
    score,
    search,
    settings,
    source,
    store,
    study,
    template,
    terms,
)

type OpenWindow = Callable[[Path | None, Sequence[Path], bool], int]

# Each command's loader and its summary in `caesura --help`. Only the command that runs is imported.
COMMANDS: dict[str, tuple[Callable[[], click.Command], str]] = {
    "align": (lambda: align.align_group, "Align translations with their sources."),
    "analyse": (lambda: analyse.analyse_project, "Count words and segments by match band, and price them."),
    "backup": (lambda: store.create_backup, "Write a consistent copy of all your work."),
    "changes": (lambda: changes.changes_group, "List, accept and reject tracked changes."),
    "check": (lambda: store.check_store, "Check the store, the search indexes and the logs."),
    "compare": (lambda: compare.compare_engines, "Compare MT engines on confirmed segments or a test set."),
    "complete": (lambda: complete.complete_targets, "Print the grey text that the editor would show."),
    "concordance": (lambda: search.search_concordance, "Search memories for words in any inflection."),
    "draft": (lambda: draft.open_draft, "Open a temporary export of a document."),
    "export": (lambda: documents.export_documents, "Write each document in its own format."),
    "finish-erasing": (lambda: store.finish_erasing, "Clear deleted data from the store and its backups."),
    "gaze": (lambda: gaze.gaze_group, "Check a tracker, and import and correct eye tracking data."),
    "import": (lambda: importing.import_paths, "Import documents, memories and terms."),
    "its": (lambda: its.its_group, "Propose and preview the ITS rules of XML files."),
    "judge": (lambda: judge.judge, "Have people judge translations blind."),
    "log": (lambda: log.log, "Export, import, check and measure the keystroke log."),
    "match": (lambda: search.find_matches, "Find the best matches for each line of standard input."),
    "memory": (lambda: memory.memory_group, "Update, export, attach, browse and clean memories."),
    "mt": (lambda: mt.mt, "Manage machine translation."),
    "pretranslate": (lambda: pretranslate.pretranslate_project, "Fill empty segments with matches or MT, as drafts."),
    "project": (lambda: project.project_group, "List, set up, rename and delete projects."),
    "qa": (lambda: qa.run_qa, "Check a project's tags, numbers, terms, spelling and more."),
    "qa-regex": (lambda: qa.regex_group, "Manage a project's regular expression checks."),
    "receive": (lambda: handoff.receive_handoff, "Show or accept the edits in a file that came back."),
    "restore": (lambda: store.restore_backup, "Go back to a backup, or list the automatic backups."),
    "review": (lambda: review.review, "Mark and score errors; keep a specification and guidelines."),
    "rules": (lambda: rules.rules, "Write, learn, try and apply rules before and after MT."),
    "score": (lambda: score.score_files, "Score one text file against another."),
    "segments": (lambda: documents.list_segments, "List a project's translatable segments."),
    "send": (lambda: handoff.send_handoff, "Write a project for a colleague or a reviewer."),
    "settings": (lambda: settings.configure_personal_settings, "Show or change your own settings."),
    "source": (lambda: source.source, "Check a project's source, and find its terms."),
    "spelling": (lambda: qa.spelling, "Manage spelling dictionaries and your own words."),
    "study": (lambda: study.study, "Design a post-editing study, and merge its results."),
    "template": (lambda: template.template_group, "Save, list and delete client templates."),
    "terms": (lambda: terms.terms, "List, fill, export, attach and delete termbases."),
    "update": (lambda: handoff.update_source_file, "Bring in a new version of a document, keeping the work."),
}


# Where a display is optional, Qt aborts unless one of these variables is set.
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def _flush_stdout() -> None:
    """Flush now, so that a closed pipe or full disk raises here and not at interpreter exit."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


@contextmanager
def _convert_closed_pipe_error() -> Iterator[None]:
    """Windows reports a write to a closed pipe as EINVAL, without a file name."""
    try:
        yield
    except OSError as error:
        if sys.platform == "win32" and (error.errno, error.filename, error.winerror) == (errno.EINVAL, None, None):
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
        raise


class _RootGroup(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        load_command, _ = COMMANDS[cmd_name]
        return load_command()

    @override
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in sorted(COMMANDS.items())])

    @override
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and (Path(args[0]).suffix or Path(args[0]).exists()):
            return "", _launch_window, args
        return super().resolve_command(ctx, args)

    @override
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with convert_system_errors(), _convert_closed_pipe_error():
                try:
                    return super().invoke(ctx)
                finally:
                    _flush_stdout()
        except LanguagesNeededError as error:
            target_only = isinstance(error, TargetLanguageNeededError)
            hint = "give --target-lang" if target_only else "give --source-lang and --target-lang"
            raise click.ClickException(f"{str(error).removesuffix('.')}; {hint}.") from error
        except CaesuraError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    "caesura",
    cls=_RootGroup,
    invoke_without_command=True,
    subcommand_metavar="[FILE... | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="CAESURA_DB",
    help="The store to use, in place of the one in your data folder. Also CAESURA_DB.",
)
@click.option("--sample", is_flag=True, help="Open the window on the sample project.")
@click.version_option(package_name="caesura-cat")
@click.pass_context
def caesura(ctx: click.Context, db: Path | None, sample: bool) -> None:
    """Translate offline, and record how. Without a command, this opens the window."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(_launch_window, files=())


@click.command("window")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.pass_context
def _launch_window(ctx: click.Context, files: Sequence[Path]) -> None:
    if sys.platform not in ("win32", "darwin") and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        raise CaesuraError("There is no display for the window; `caesura --help` lists commands.")
    root = ctx.find_root()
    ctx.exit(root.obj(root.params["db"], files, root.params["sample"]))


def run_cli(open_window: OpenWindow) -> None:
    # Pipes carry UTF-8 on every system, whatever the locale.
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding)
    # On Windows click expands patterns, and would open "job1.xlf" for "job[1].xlf".
    caesura(obj=open_window, windows_expand_args=any("*" in arg for arg in sys.argv[1:]))
