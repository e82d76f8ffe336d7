"""The productivity report's plots, as PNG data URIs for embedding in the page."""

import base64
import io
import struct
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

WIDTH = 760  # CSS pixels. The images are rendered at 2×.

# Okabe and Ito's colours, each with a distinct marker for colour-blind readers.
_STYLES = (("#0072b2", "o"), ("#d55e00", "s"), ("#009e73", "^"), ("#cc79a7", "D"), ("#e69f00", "v"), ("#000000", "P"))

PointSeries = Mapping[str, Sequence[tuple[float, float]]]


def draw_bar_chart(labels: Sequence[str], series: Mapping[str, Sequence[float]], unit: str) -> str:
    axes = _create_axes(1.2 + 0.5 * len(labels))
    thickness = 0.8 / len(series)
    for index, (name, values) in enumerate(series.items()):
        positions = [row - 0.4 + (index + 0.5) * thickness for row in range(len(labels))]
        style = {"color": "#b9d7ea", "hatch": "//", "edgecolor": "#0072b2"} if index else {}
        bars = axes.barh(positions, values, 0.9 * thickness, label=name, **(style or {"color": "#0072b2"}))
        axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=8)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel(unit)
    return _render_data_uri(axes)


def draw_line_chart(labels: Sequence[str], series: PointSeries, x_label: str, y_label: str) -> str:
    axes = _create_axes(3.2)
    for (name, points), (colour, marker) in zip(series.items(), _STYLES, strict=False):
        if points:
            axes.plot(*zip(*points, strict=True), color=colour, marker=marker, label=name)
    axes.set_xticks(range(len(labels)), labels)
    axes.set(xlabel=x_label, ylabel=y_label, ylim=(0, 1.1 * axes.get_ylim()[1]))
    return _render_data_uri(axes)


def draw_scatter_plot(series: PointSeries, x_label: str, y_label: str, limit: float | None = None) -> str:
    """Plot `series` on a logarithmic y axis, with a horizontal line at `limit`."""
    axes = _create_axes(3.4)
    for (name, points), (colour, marker) in zip(series.items(), _STYLES, strict=False):
        if points:
            x, y = zip(*points, strict=True)
            axes.scatter(x, y, 16, color=colour, marker=marker, alpha=0.6, linewidths=0, label=name)
    if limit:
        axes.axhline(limit, color="#59636e", linestyle="--", linewidth=1, label="Cut-off")
    axes.set(xlabel=x_label, ylabel=y_label, yscale="log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_minor_formatter(NullFormatter())
    return _render_data_uri(axes)


def _create_axes(height: float) -> Any:
    axes = Figure(figsize=(WIDTH / 100, height), dpi=200, layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def get_image_height(data_uri: str) -> int:
    """Return the height in CSS pixels. With it, Qt defers decoding until the image is shown."""
    header = base64.b64decode(data_uri.partition(",")[2][:32])
    width, height = struct.unpack(">II", header[16:])
    return int(WIDTH * height // width)


def _render_data_uri(axes: Any) -> str:
    axes.figure.legend(loc="outside upper center", ncols=4, frameon=False)
    data = io.BytesIO()
    axes.figure.savefig(data, format="png", metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
