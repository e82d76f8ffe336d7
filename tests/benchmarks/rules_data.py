"""Machine-translate a sample of each named package of a corpus, for the rules benchmark.

python -m tests.benchmarks.rules_data CORPUS.tsv.xz FOLDER PACKAGE...

The corpus has the columns package, English and German. The engine t5-small must be installed.
"""

import json
import lzma
import random
import sys
import tempfile
from pathlib import Path

from app.mt.translator import MtTranslator
from mt_connectors.protocol import Request
from tm.store.database import Store
from tm.store.projects import create_project
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

SEGMENT_COUNT, MAX_WORDS = 1600, 20


def main(corpus, output_directory, *packages):
    with lzma.open(corpus, "rt", encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines]
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory, Store(Path(directory, "mt.db")) as store:
        with store.begin_write() as connection:
            project = create_project(connection, "sample")
        engine = MtTranslator(store, project.id, "t5-small")
        for package in packages:
            references = {en: de for name, en, de in rows if name == package}
            sources = [en for en in references if 2 <= len(en.split()) <= MAX_WORDS]
            sources = random.Random(1).sample(sources, min(SEGMENT_COUNT, len(sources)))
            requests = [Request(TaggedText.of(source)) for source in sources]
            reply = engine.suggest(requests, LanguagePair("en", "de"), first_only=True)
            triples = [
                (source, suggestions[0].target.plain, references[source])
                for source, suggestions in zip(sources, reply.suggestions, strict=True)
                if suggestions
            ]
            Path(output_directory, f"{package}.json").write_text(json.dumps(triples), encoding="utf-8")
            print(package, len(triples), *reply.errors, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
