"""The source's numbers are predicted in the format that they get in a match."""

import pytest

from tests.app.prediction.test_predictor import complete_text
from tests.projects import make_project


@pytest.mark.parametrize(
    ("languages", "source", "before", "expected"),
    [
        (("en", "de"), "It weighs 12.75 kg", "Es wiegt 12", ",75"),
        (("de", "en"), "Es kostet nur 12.500,75 Euro", "It costs only 12", ",500.75"),
        (("en", "fr"), "It costs 12,500.75 euros", "Il coûte 12", "\u00a0500,75"),
        (("en", "fr"), "All 3,000 parts weigh 12.75 kg", "Elles pèsent 12", ",75"),
        (("fr", "en"), "Les 3\u00a0000 pièces pèsent 12,75 kg", "They weigh 12", ".75"),
        (("en", "de"), "See section 12.5 first", "Siehe Abschnitt 12", ".5"),
        (("en", "de"), "Install 12.5.1 first", "Installieren Sie 12", ".5.1"),
    ],
)
def test_amounts_are_localised_and_identifiers_are_copied(store, tmp_path, cli, languages, source, before, expected):
    make_project(store, tmp_path, source, languages=languages)
    assert complete_text(cli, before).split(" ")[0] == expected
