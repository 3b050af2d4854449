"""What the plots share: their look, and the way into a page."""

import base64
import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, ORANGE, GREY, PALE = "#12508f", "#d55e00", "#545e6b", "#b9d0e8"
WIDTH = 7.5

# Okabe and Ito's colours. Each series has its own marker too, for grey print.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^DvPX*<>h"
_DASHES = ("-", "--", "-.", ":")
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS")
_TURN = threading.RLock()


def series(number: int) -> dict[str, Any]:
    """The colour, marker and line of one of several series."""
    looks = {"color": _COLOURS, "marker": _MARKERS, "linestyle": _DASHES}
    return {key: values[number % len(values)] for key, values in looks.items()}


@cache
def _style() -> dict[Any, Any]:
    from matplotlib.font_manager import fontManager

    installed = fontManager.get_font_names()
    return {
        "font.family": ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1], "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,  # A skill named $x$ stays so.
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.titlesize": 10,
        "grid.color": "#e3e6ea",
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "cogdiag",
    }


@contextmanager
def _styled() -> Iterator[None]:
    """matplotlib's settings belong to the whole process, so threads take turns at changing them."""
    from matplotlib import rc_context

    with _TURN, rc_context(_style()):
        yield


@contextmanager
def canvas(height: float) -> Iterator["Figure"]:
    """A figure that belongs to no window, so that it is safe on a server and is freed like any object."""
    from matplotlib.figure import Figure

    with _styled():
        yield Figure((WIDTH, height), layout="constrained")


def label_rows(axes: "Axes", labels: Sequence[object]) -> None:
    """A row for each label, the first at the top."""
    axes.set_yticks(range(len(labels)), [str(label) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def as_image(figure: "Figure") -> str:
    """A data address of the figure as SVG. Its text stays text, so the browser finds fonts for any script."""
    svg = io.BytesIO()
    with _styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
