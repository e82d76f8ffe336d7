"""Small projects for the send, receive and document update tests."""

from contextlib import contextmanager
from dataclasses import replace

from app.documents.exporter import export_project
from app.documents.importer import ImportOptions, import_files
from app.editing.session import EditSession, apply_target_edit
from app.recording.replay import verify_replay
from tm.records.event import ChangeCause
from tm.records.segment import Status
from tm.store import projects, segments
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


def build_xliff(*units, target="de"):
    """Return XLIFF 1.2 for `units`: tuples of (id, source, *markup after the source)."""
    body = "".join(
        f'<trans-unit id="{unit_id}"><source>{source}</source>{"".join(markup)}</trans-unit>\n'
        for unit_id, source, *markup in units
    )
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file original="a" datatype="plaintext" source-language="en" target-language="{target}">'
        f"<body>\n{body}</body></file></xliff>"
    )


class SampleProject:
    """A project with one document."""

    def __init__(self, store, directory, name, content, target="de", project="job"):
        self.store, self.directory = store, directory
        path = directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        languages = LanguagePair("", "") if "xl" in path.suffix else LanguagePair("en", target)
        self.project = import_files(store, [path], ImportOptions(project, "", languages)).project

    @property
    def segments(self):
        with self.store.begin_read() as connection:
            return list(segments.iter_project_segments(connection, self.project.id))

    @property
    def targets(self):
        return [str(segment.target) for segment in self.segments]

    @property
    def document(self):
        with self.store.begin_read() as connection:
            return projects.list_documents(connection, self.project.id)[0]

    @property
    def comments(self):
        with self.store.begin_read() as connection:
            comments_by_segment = segments.load_comments(connection, self.project.id)
        return [[(c.author, c.text) for c in comments_by_segment.get(s.id, ())] for s in self.segments]

    @property
    def integrity_errors(self):
        with self.store.begin_read() as connection:
            return verify_replay(connection, self.project.id).errors + self.store.find_integrity_errors()

    @contextmanager
    def open_session(self, number=1):
        session = EditSession(self.store, self.project)
        session.enter_segment(session.cache.order[number - 1])
        try:
            yield session
        finally:
            session.close()

    def set_targets(self, *targets, first_number=1, status=Status.TRANSLATED, locked=False):
        with self.open_session() as session:
            for index, text in enumerate(targets, first_number - 1):
                before = session.cache.get_at(index)
                target = TaggedText.parse(text).copy_codes_from(before.source, before.imported)
                after = replace(apply_target_edit(before, target), status=status, locked=locked)
                session.apply_changes("typing", [(before, after)], ChangeCause.PASTE)

    def export_text(self):
        (path,), _ = export_project(self.store, self.project.id, self.directory / "out")
        return path.read_text(encoding="utf-8")
