import pytest

from mt_connectors.local.install import install_model
from mt_connectors.local.model_store import list_installed_models
from mt_connectors.prepared import PreparedEngine
from mt_connectors.protocol import Request
from tests.mt_connectors.local.models import write_prepared_tmx
from tm.errors import InputError
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


def translate_prepared(model, *sources, languages=("en-US", "de-DE")):
    requests = [Request(TaggedText.parse(source)) for source in sources]
    outputs = PreparedEngine(model).translate(requests, LanguagePair(*languages))
    return [output and str(output.target) for output in outputs]


def test_only_identical_source_in_the_same_direction_is_translated(tmp_path):
    model = install_model(str(write_prepared_tmx(tmp_path / "a.tmx", ("Save it.", "Sichern."))), "agency")
    assert translate_prepared(model, "Save  it.", "Save them.", "") == ["Sichern.", None, None]
    assert model.find_route(LanguagePair("de", "en")) is None


def test_output_uses_the_tags_of_the_requested_segment(tmp_path):
    a, b = '<ph x="1">%a</ph>', '<ph x="2">%b</ph>'
    model = install_model(str(write_prepared_tmx(tmp_path / "a.tmx", (f"{a} of {b}", f"{b}: {a}"))), "agency")
    assert translate_prepared(model, "{7} of {5}", "of") == ["{5}: {7}", ": "]


@pytest.mark.parametrize("content", ["<tmx><body><tu>", "<tmx><header/><body/></tmx>"])
def test_malformed_or_empty_file_installs_nothing(tmp_path, content):
    (tmp_path / "bad.tmx").write_text(content)
    with pytest.raises(InputError, match=r"bad\.tmx"):
        install_model(str(tmp_path / "bad.tmx"), "agency")
    assert not list_installed_models()
