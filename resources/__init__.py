"""Data that ships with the product: icons, the sample project, templates."""

from pathlib import Path

ROOT = Path(__file__).parent
