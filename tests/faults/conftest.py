from tests.app.ui.conftest import qapp, sample_window, window  # noqa: F401
