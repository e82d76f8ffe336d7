import pytest
from PySide6.QtGui import QColor

from app.research.progression.model import Colour, Layer, Shape
from app.ui.research.progression import get_layer_colour
from app.ui.widgets import theme


def compute_luminance(channels):
    """The relative luminance of WCAG 2."""
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("colour", [Colour.BLUE, Colour.GREEN])
def test_fixation_bars_have_a_contrast_of_3_in_the_dark_theme(monkeypatch, colour):
    monkeypatch.setattr(theme, "_colours", theme.DARK)
    *channels, alpha = get_layer_colour(Layer("name", "Label", Shape.BAR, colour)).getRgbF()
    page = QColor(theme.DARK.page).getRgbF()[:3]
    blended = [alpha * front + (1 - alpha) * back for front, back in zip(channels, page, strict=True)]
    assert (compute_luminance(blended) + 0.05) / (compute_luminance(page) + 0.05) >= 3
