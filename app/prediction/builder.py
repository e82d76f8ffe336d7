"""Gathering a segment's evidence from whatever is attached to its project at the moment."""

from dataclasses import replace

from app.alignment.aligner import MemoryAligner, ProjectAligners
from app.prediction.evidence import SegmentEvidence, SegmentInputs
from tm.records.memory import Attachment
from tm.search.corpus import MemoryCorpus
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.store.projects import list_projects
from tm.text.languages import LanguagePair


class EvidenceBuilder:
    """Not thread-safe."""

    def __init__(self, store: Store, project_id: int, aligners: ProjectAligners) -> None:
        self._store, self._project_id, self._aligners = store, project_id, aligners
        self._attachments: list[Attachment] = []
        self._corpora: dict[tuple[LanguagePair, bool], MemoryCorpus] = {}
        self._empty_aligners: dict[LanguagePair, MemoryAligner] = {}

    def get_revision(self, languages: LanguagePair, use_memory: bool = True) -> object:
        """Return a value that changes whenever the memories or their alignment change."""
        corpus, aligner = self._get_sources(languages, use_memory)
        return corpus, corpus.revision, aligner, aligner.revision

    def build_evidence(self, inputs: SegmentInputs, use_memory: bool = True) -> SegmentEvidence:
        with self._store.begin_read() as connection:
            name = next((p.name for p in list_projects(connection) if p.id == self._project_id), "")
        return SegmentEvidence(replace(inputs, project=name), *self._get_sources(inputs.languages, use_memory))

    def _get_sources(self, languages: LanguagePair, use_memory: bool) -> tuple[MemoryCorpus, MemoryAligner]:
        with self._store.begin_read() as connection:
            attachments = list_attachments(connection, self._project_id)
        if attachments != self._attachments:
            for corpus in self._corpora.values():
                corpus.close()
            self._attachments, self._corpora = attachments, {}
        if (languages, use_memory) not in self._corpora:
            self._corpora[languages, use_memory] = MemoryCorpus(self._store, attachments * use_memory, languages)
        corpus = self._corpora[languages, use_memory]
        corpus.refresh()
        if use_memory:
            return corpus, self._aligners.get_aligner(languages)
        if languages not in self._empty_aligners:
            self._empty_aligners[languages] = MemoryAligner(self._store, [], languages)
        return corpus, self._empty_aligners[languages]
