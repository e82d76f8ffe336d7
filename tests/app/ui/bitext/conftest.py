from tests.app.ui.memories.conftest import wait_until

__all__ = ["wait_until"]
