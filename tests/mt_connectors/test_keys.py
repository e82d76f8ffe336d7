import keyring
import pytest
from keyring.backends import fail, null
from keyring.errors import KeyringLocked

from mt_connectors import keys
from mt_connectors.protocol import EngineError
from mt_connectors.services import ServiceConfig

DEEPL_CONFIG = ServiceConfig("My DeepL", "deepl")


class InMemoryKeyring:
    priority = 5

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, account):
        return self.passwords.get((service, account))

    def set_password(self, service, account, password):
        self.passwords[service, account] = password

    def delete_password(self, service, account):
        del self.passwords[service, account]


class ReadOnlyKeyring(InMemoryKeyring):
    def set_password(self, service, account, password):
        raise RuntimeError(f"cannot store {password}")

    def delete_password(self, service, account):
        raise RuntimeError


class CancelledPromptKeyring(InMemoryKeyring):
    """Behaves like the Secret Service when its password prompt is cancelled."""

    prompt_count = 0

    def get_password(self, *arguments):
        self.prompt_count += 1
        raise KeyringLocked

    set_password = delete_password = get_password


@pytest.fixture
def set_keyring(monkeypatch):
    return lambda backend: monkeypatch.setattr(keyring.core, "_keyring_backend", backend)


def test_a_key_is_stored_trimmed_and_can_be_removed(set_keyring):
    set_keyring(InMemoryKeyring())
    assert keys.has_keyring()
    keys.set_key(DEEPL_CONFIG, " abc:fx\n")
    assert keys.get_key(DEEPL_CONFIG) == "abc:fx"
    keys.delete_key(DEEPL_CONFIG)
    keys.delete_key(DEEPL_CONFIG)
    assert keys.get_key(DEEPL_CONFIG) == ""


def test_stored_key_is_not_used_for_another_host_with_the_same_engine_name(set_keyring):
    set_keyring(InMemoryKeyring())
    keys.set_key(DEEPL_CONFIG, "abc")
    for url in ("https://example.com", "http://api.deepl.com", "https://api.deepl.com:444"):
        assert keys.get_key(ServiceConfig(DEEPL_CONFIG.name, "deepl", url)) == ""
    assert keys.get_key(ServiceConfig(DEEPL_CONFIG.name, "deepl", "https://api.deepl.com/v2")) == "abc"


def test_environment_key_is_not_used_for_another_host_with_the_same_engine_name(set_keyring, monkeypatch):
    set_keyring(fail.Keyring())
    monkeypatch.setenv("CAESURA_KEY_MY_DEEPL", "usual")
    monkeypatch.setenv("CAESURA_KEY_MY_DEEPL_AT_MT_EXAMPLE_COM", "own")
    hosts = ["api.deepl.com", "127.0.0.1:9", "mt.example.com", "mt-example.com", "example.com"]
    api_keys = [keys.get_key(ServiceConfig(DEEPL_CONFIG.name, "deepl", f"https://{host}")) for host in hosts]
    assert api_keys == ["usual", "usual", "own", "", ""]


def test_keyring_takes_precedence_over_the_environment_variable(set_keyring, monkeypatch):
    monkeypatch.setenv("CAESURA_KEY_MY_DEEPL", "outer\n")
    set_keyring(fail.Keyring())
    assert keys.get_key(DEEPL_CONFIG) == "outer"
    set_keyring(InMemoryKeyring())
    keys.set_key(DEEPL_CONFIG, "inner")
    assert keys.get_key(DEEPL_CONFIG) == "inner"


@pytest.mark.parametrize(
    ("backend", "cause"), [(fail.Keyring, "no keyring"), (null.Keyring, "no keyring"), (ReadOnlyKeyring, "locked")]
)
def test_key_storage_error_names_the_environment_variable(set_keyring, backend, cause):
    set_keyring(backend())
    with pytest.raises(EngineError, match=f"{cause}.*CAESURA_KEY_MY_DEEPL") as raised:
        keys.set_key(DEEPL_CONFIG, "secret")
    assert "secret" not in str(raised.value)
    assert raised.value.__context__ is None


@pytest.mark.parametrize("operation", [keys.get_key, keys.delete_key, lambda config: keys.set_key(config, "secret")])
def test_locked_keyring_prompts_once_and_is_reported(set_keyring, operation):
    set_keyring(backend := CancelledPromptKeyring())
    with pytest.raises(EngineError, match="locked"):
        operation(DEEPL_CONFIG)
    assert backend.prompt_count == 1


def test_locked_keyring_blocks_only_operations_that_need_it(set_keyring, monkeypatch):
    set_keyring(backend := CancelledPromptKeyring())
    keys.delete_key(ServiceConfig("Rules", "apertium"))
    assert backend.prompt_count == 0
    assert keys.get_key(ServiceConfig("Own", "libretranslate")) == ""
    monkeypatch.setenv("CAESURA_KEY_MY_DEEPL", "outer")
    assert keys.get_key(DEEPL_CONFIG) == "outer"


def test_failed_key_deletion_is_reported(set_keyring):
    backend = ReadOnlyKeyring()
    backend.get_password = lambda *_: "secret"
    set_keyring(backend)
    with pytest.raises(EngineError, match="would not remove"):
        keys.delete_key(DEEPL_CONFIG)


@pytest.mark.parametrize("key", ["secret one", "secret\r\nHost: x", "secret\u200b", " "])
def test_key_that_is_invalid_in_an_http_header_is_rejected(set_keyring, key):
    set_keyring(backend := InMemoryKeyring())
    with pytest.raises(EngineError) as raised:
        keys.set_key(DEEPL_CONFIG, key)
    assert "secret" not in str(raised.value)
    assert backend.passwords == {}


def test_key_contained_in_the_url_is_rejected(set_keyring):
    set_keyring(InMemoryKeyring())
    key = "0123456789abcdef0123"
    with pytest.raises(EngineError, match="also appears in"):
        keys.set_key(ServiceConfig("Mine", "openai", f"https://example.com/{key}/v1"), key)


@pytest.mark.parametrize(
    ("name", "variable"),
    [("deepl", "DEEPL"), ("My llama-3.1", "MY_LLAMA_3_1"), ("Büro", "BDCRO"), ("翻译", "7FFB8BD1")],
)
def test_environment_variable_name_is_a_valid_shell_identifier(name, variable):
    assert keys.get_variable_name(ServiceConfig(name, "deepl")) == f"CAESURA_KEY_{variable}"
