"""Whether a project uses word alignment, and the training of its memories. Importing this does not import numpy."""

from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.project import ProjectSettings
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.store.settings import load_settings
from tm.text.languages import LanguagePair
lazy from app.alignment.storage import AlignmentScope, needs_training, update_alignment


class AlignmentTrainer:
    """Trains the stored alignments of the memories currently attached to a project."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id

    def has_work(self, languages: LanguagePair) -> bool:
        """Return whether `train_memories` would train anything. This takes milliseconds."""
        scopes = self._list_scopes(languages)
        with self._store.begin_read() as connection:
            return any(needs_training(connection, scope.get_state(connection)) for scope in scopes)

    def train_memories(self, languages: LanguagePair, progress: Progress = ignore_progress) -> None:
        scopes = self._list_scopes(languages)
        for index, scope in enumerate(scopes):
            update_alignment(self._store, scope, scale_progress(progress, index, len(scopes)))

    def _list_scopes(self, languages: LanguagePair) -> list[AlignmentScope]:
        if not uses_word_alignment(self._store, self._project_id):
            return []
        with self._store.begin_read() as connection:
            attachments = list_attachments(connection, self._project_id)
        return [AlignmentScope(attachment, languages) for attachment in attachments]


def uses_word_alignment(store: Store, project_id: int) -> bool:
    """Return False if the project has switched off every aid that needs it, as a study's parts do by default."""
    with store.begin_read() as connection:
        settings = load_settings(connection, ProjectSettings, project_id)
    return settings.repair or settings.fragments or settings.adapted_mt or settings.prediction
