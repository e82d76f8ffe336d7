"""The thresholds that the results dialog merges with. Its widgets are mocks."""

from dataclasses import replace
from functools import partial
from unittest.mock import MagicMock

from app.projects.settings import save_settings
from app.research.measures.parameters import MeasureParameters
from app.research.studies.thresholds import write_thresholds
from app.ui.studies import results


def test_dialog_prefers_the_thresholds_of_the_last_merge_to_the_user_settings(store, tmp_path, monkeypatch):
    dialog, forms = MagicMock(_directory=tmp_path), MagicMock(run_guarded=lambda function, parent: function())
    monkeypatch.setattr(results, "forms", forms)
    dialog._shell.context.store = store
    for name in ("_merge_files", "_read_thresholds"):
        setattr(dialog, name, partial(getattr(results.ResultsDialog, name), dialog))

    def get_merge_parameters():
        return dialog._shell.tasks.run_job.call_args.args[1].args[-1]

    save_settings(store, MeasureParameters(pause=700))
    dialog._merge_files(())
    assert get_merge_parameters() == MeasureParameters(pause=700)

    write_thresholds(tmp_path, MeasureParameters(pause=300))
    dialog._merge_files(())
    assert get_merge_parameters() == MeasureParameters(pause=300)

    forms.SettingsForm = lambda settings: MagicMock(get_settings=lambda: replace(settings, count_away=True))
    results.ResultsDialog.edit_thresholds(dialog)
    forms.Dialog.return_value.accepted.connect.call_args.args[0]()
    assert get_merge_parameters() == MeasureParameters(pause=300, count_away=True)
