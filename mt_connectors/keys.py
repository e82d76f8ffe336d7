"""API keys of services, stored in the system keyring or else in an environment variable.

Keyring backends raise their own exceptions, which may contain the key. All of them are
therefore caught, and none is chained to an exception raised here.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, replace
from urllib.parse import urlsplit

lazy import keyring
lazy from keyring.errors import KeyringLocked

from mt_connectors.protocol import EngineError, Failure
from mt_connectors.services.config import Need, ServiceConfig
from mt_connectors.services.registry import get_service, get_services, get_url

_KEYRING_SERVICE = "Caesura"
_KEY_PATTERN = re.compile(r"[!-~]*")  # Characters valid unescaped in an HTTP header.


class LockedKeyringError(EngineError):
    """The user did not unlock the keyring, and must not be prompted again automatically."""


def get_variable_name(config: ServiceConfig) -> str:
    """Return the shell-safe name of the environment variable for this service's key.

    Like the keyring entry, it includes the host, unless that is the default host or loopback.
    """
    words = re.findall(r"[^\W_]+", config.name.upper())
    host = urlsplit(get_url(config)).hostname
    default_host = urlsplit(get_url(replace(config, url=""))).hostname
    if host and host not in (default_host, "localhost", "127.0.0.1", "::1"):
        words += ["AT", *re.split(r"[^\w]", host.upper().replace("-", "__"))]
    parts = ("".join(c if c.isascii() else f"{ord(c):X}" for c in word) for word in words)
    return "_".join(["CAESURA_KEY", *parts])


def has_keyring() -> bool:
    with suppress(Exception):
        return keyring.get_keyring().priority > 0
    return False


def get_key(config: ServiceConfig) -> str:
    """Return the key from the keyring, else from the environment variable, else ""."""
    stored_key = _read_keyring(config)
    key = stored_key or _validate_key(
        os.environ.get(get_variable_name(config), ""), f"The key in {get_variable_name(config)}"
    )
    if not key and stored_key is None and get_service(config).key is Need.REQUIRED:
        raise LockedKeyringError(
            Failure.KEY,
            f"The keyring stayed locked, so {config.name} has no key; ask for MT again to unlock "
            f"it, or put the key in the environment variable {get_variable_name(config)}.",
        )
    return key


def set_key(config: ServiceConfig, key: str) -> None:
    key = _validate_key(key, "The key")
    if not key:
        raise EngineError(Failure.KEY, "The key is empty.")
    if len(key) >= 16 and any(key in value for value in astuple(config)):
        raise EngineError(Failure.KEY, "The key also appears in the service's settings; remove it from them.")
    is_unlocked = _call_keyring(keyring.set_password, config, key) is not None
    if not is_unlocked or _read_keyring(config) != key:  # A disabled keyring silently drops keys.
        cause = "The keyring is locked or refused the key"
        raise EngineError(
            Failure.KEY,
            f"{cause if has_keyring() else 'This computer has no keyring'}; "
            f"put the key in the environment variable {get_variable_name(config)} instead.",
        )


def delete_key(config: ServiceConfig) -> None:
    service = get_services().get(config.kind)  # An uninstalled plug-in may have left a key.
    if service and not service.key:
        return
    if _call_keyring(keyring.delete_password, config) is None:
        raise LockedKeyringError(
            Failure.KEY, f"The keyring stayed locked, so the key of {config.name} was not removed."
        )
    if _read_keyring(config):
        raise EngineError(Failure.KEY, f"The keyring would not remove the key of {config.name}.")


def _read_keyring(config: ServiceConfig) -> str | None:
    return _call_keyring(keyring.get_password, config)


def _call_keyring(function: Callable[..., str | None], config: ServiceConfig, *key: str) -> str | None:
    """Call `function`; return None if the keyring stays locked. Each call may prompt to unlock."""
    with suppress(Exception):
        with suppress(KeyringLocked):
            return function(_KEYRING_SERVICE, _get_account_name(config), *key) or ""
        return None
    return ""


def _get_account_name(config: ServiceConfig) -> str:
    """Include the host, so that a same-named service in another store cannot obtain the key."""
    parts = urlsplit(get_url(config))
    return f"{config.name} at {parts.scheme}://{parts.netloc.lower()}"


def _validate_key(key: str, subject: str) -> str:
    key = key.strip()
    if not _KEY_PATTERN.fullmatch(key):
        raise EngineError(
            Failure.KEY, f"{subject} holds a space or a character outside printable ASCII; copy it again."
        )
    return key
