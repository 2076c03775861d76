"""Charts as the bytes of SVG and PDF files."""

import io
import string
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import matplotlib.style
from fontTools import subset  # type: ignore[import-untyped]
from matplotlib.text import Text

from .figures import Chart

_STYLE = {
    "font.family": "sans-serif",
    "font.size": 7,
    "axes.titley": 1,  # or it is searched for
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # labels are users' text
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "clonk",  # the same numbers give the same file
}


def rendered(charts: Sequence[Chart]) -> Iterator[dict[str, bytes]]:
    """Each chart by the suffix of its file. No file holds a date."""
    with (
        matplotlib.style.context(["default", _STYLE]),
        warnings.catch_warnings(),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        font, letters = Path(), set[str]()
        for number, chart in enumerate(charts):
            figure, svg, pdf = chart.draw(chart.numbers), io.BytesIO(), io.BytesIO()
            figure.savefig(svg, format="svg", metadata={"Date": None})
            texts = figure.findobj(Text)
            if needed := {letter for text in texts for letter in text.get_text()} - letters:
                letters |= needed | {*string.printable, *"−–…α²"}
                font = _small_font(letters, Path(folder, f"{number}.ttf"))
            for text in texts:
                text.get_fontproperties().set_file(font)
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            yield {"svg": svg.getvalue(), "pdf": pdf.getvalue()}


def _small_font(letters: set[str], path: Path) -> Path:
    """Each PDF cuts its letters out of the font, which takes longer than drawing if it is whole."""
    options = subset.Options(notdef_outline=True, hinting=False, legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    whole = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    with subset.load_font(whole, options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text="".join(letters))
        cutter.subset(font)
        subset.save_font(font, path, options)
    return path
