"""Markers for tests that need something that Windows or Wine lacks."""

import ctypes
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.cdll.ntdll, "wine_get_version")


def skip_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


def skip_on_wine(reason):
    return pytest.mark.skipif(IS_WINE, reason=reason)
