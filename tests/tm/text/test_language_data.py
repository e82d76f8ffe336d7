import pytest

from resources import ROOT
from tm.text.language_data import load_language_data


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "languages").glob("*.json")))
def test_data_names_the_version_and_licence_of_its_sources(name):
    sources = load_language_data(name)["sources"]
    assert sources
    assert all(source["name"] and source["version"] and source["licence"] for source in sources)
