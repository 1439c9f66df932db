"""How every figure looks. All of it is set on the figure itself, since matplotlib's global state is the user's."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from learners.arrays import Floats

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#888888")
"""Mostly Okabe and Ito's colours, which stay apart under each common kind of colour blindness."""
SHADES = "cividis"
INK, MUTED, FAINT = "#1A1A1A", "#595959", "#E6E6E6"
WIDTH = 9.0
"""Inches."""
LARGEST = 1e150
"""Larger numbers are drawn as this, since neither an interval nor an axis could be computed from them."""
_DPI = 150
_LINE = 0.19
_CAPTION_COLUMNS = 122


class Plate(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png")


@frozen
class Chart:
    name: str
    """Its files' stem, which never comes from a user."""
    title: str
    caption: str
    figure: Figure


def rendered(figure: Figure, suffix: str) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        # A character that the font lacks is drawn as a box, which says as much as one warning for each would.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=suffix, dpi=_DPI, metadata={"Date": None} if suffix == "svg" else None)
    return file.getvalue()


def panels(count: int = 1, columns: int = 1, height: float = 4.2, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """Return a figure and its axes, row by row. `height` is a row's."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Plate(figsize=(WIDTH, height * rows), facecolor="white")
    every = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in every[count:]:
        spare.remove()
    for axes in every[:count]:
        axes.set(facecolor="white", axisbelow=True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(MUTED)
        axes.tick_params(colors=MUTED, labelcolor=INK, labelsize=10)
    return figure, every[:count]


def finished(figure: Figure, name: str, title: str, *sentences: str) -> Chart:
    """Head a figure with what it shows and how to read it, so that its file can stand alone."""
    caption = " ".join(filter(None, sentences))
    lines = textwrap.wrap(caption, _CAPTION_COLUMNS)
    head = 0.5 + _LINE * len(lines)
    height = figure.get_figheight() + head
    figure.set_figheight(height)
    has_picture = any(axes.images and axes.get_aspect() == 1 for axes in figure.axes)
    figure.set_layout_engine(
        "compressed" if has_picture else "constrained", rect=(0.005, 0.005, 0.99, 1 - head / height), hspace=0.06
    )
    figure.text(0.012, 1 - 0.1 / height, title, va="top", size=14, weight="bold", color=INK)
    figure.text(0.012, 1 - 0.42 / height, "\n".join(lines), va="top", size=9.5, color=MUTED, linespacing=1.35)
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)  # A label such as $x$ stays as it was written.
    return Chart(name, title, caption, figure)


def short(label: object, most: int = 36) -> str:
    """Return a user's label as one line that fits a figure."""
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(label))
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def figures(value: float, digits: int = 6) -> str:
    """Return a number as an axis or a cell shows it."""
    text = f"{value:,.0f}" if 10 ** min(digits, 3) <= abs(value) < 1e6 else f"{value + 0.0:.{digits}g}"
    if 1e6 <= abs(value) < 1e9:
        text = f"{value / 1e6:.{digits}g}M"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


NUMBERS = FuncFormatter(lambda value, _: figures(value))


def colours(count: int) -> Sequence[Any]:
    return PALETTE if count <= len(PALETTE) else list(colormaps["viridis"](np.linspace(0, 0.9, count)))


def name_axes(axes: Axes, x: str, y: str, grid: Any = "y") -> None:
    axes.set_xlabel(x, size=11, color=INK)
    axes.set_ylabel(y, size=11, color=INK)
    if grid:
        axes.grid(axis=grid, color=FAINT)


def starts_row(axes: Axes) -> bool:
    place = axes.get_subplotspec()
    return place is None or place.is_first_col()


def name_panel(axes: Axes, title: str) -> None:
    axes.set_title(title, loc="left", size=11, color=INK)


def count_along(axes: Axes) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(NUMBERS)


def logarithmic(axes: Axes, which: str = "y") -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(NUMBERS)
    axis.set_minor_locator(NullLocator())


def legend(axes: Axes, beside: bool = False) -> None:
    """Name the lines that have a `gid`. matplotlib's own labels would drop a name that starts with an underscore."""
    named = [line for line in axes.lines if line.get_gid()]
    names = [str(line.get_gid()) for line in named]
    for line in named:
        line.set_gid(None)
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if beside or len(named) > 5 else {}
    box = axes.legend(named, ["?"] * len(named), fontsize=10, facecolor="white", edgecolor="none", **place)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, color=INK)


def colour_bar(shading: ScalarMappable, beside: Sequence[Axes], label: str) -> None:
    bar = beside[0].figure.colorbar(shading, ax=beside, label=label, format=NUMBERS, fraction=0.03, aspect=25, pad=0.02)
    bar.outline.set_visible(False)
    bar.minorticks_off()


def ink_on(shade: float) -> str:
    """Return the colour that can be read on a shade from 0 to 1."""
    return "white" if shade < 0.55 else INK


def finite(*arrays: Floats) -> Floats:
    """Return the numbers that an axis can hold."""
    numbers = np.concatenate([np.ravel(array) for array in arrays] or [np.zeros(0)])
    return numbers[abs(numbers) <= LARGEST]
