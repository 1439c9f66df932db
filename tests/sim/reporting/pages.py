"""Reading what a report shows."""

import html
import re

from matplotlib.text import Text


def words(figure):
    figure.draw_without_rendering()
    return " ".join(text.get_text().replace("\n", " ") for text in figure.findobj(Text))


def lines(figure, panel=0):
    """Return the points of each line that a panel's legend names."""
    axes = figure.axes[panel]
    solid = [line for line in axes.lines if line.get_linestyle() == "-"]
    return {text.get_text(): line.get_xydata() for text, line in zip(axes.get_legend().texts, solid, strict=False)}


def block(page, name):
    return html.unescape(re.search(f'<pre id="{name}">(.*?)</pre>', page.read_text("utf-8"), re.DOTALL)[1])
