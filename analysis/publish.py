"""From a trial table to a report's files."""

import json
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from ..experiment.export import as_text
from ..stimuli.files import replacing
from ..stimuli.parallel import Progress, silent
from . import figures, frames
from .findings import cautions, findings
from .hearing import Hearing
from .listeners import add_listeners
from .methods import methods
from .page import render_page
from .rendering import rendered
from .summary import Method, summarise
from .trials import TaskSheet, by_task, main_kind

_SLOW = 100_000  # rows; with fewer, all of this takes a few seconds


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """`analysis/frames.py` describes the data frames."""

    page: Path
    summary: dict[str, Any]
    trials: pd.DataFrame  # participants' answers, excluded ones too, and models' at every sweep
    scores: pd.DataFrame
    ranking: pd.DataFrame
    equivalence: pd.DataFrame
    confusions: pd.DataFrame
    sweeps: pd.DataFrame
    latents: pd.DataFrame
    likelihoods: pd.DataFrame
    disagreements: pd.DataFrame
    excluded: pd.DataFrame

    def __repr__(self) -> str:
        return "\n\n".join([*self.summary["findings"], self.ending()])

    def ending(self) -> str:
        """What to know before trusting the numbers, and where the page is."""
        return "\n".join([*self.summary["notes"], f"Report: {self.page.resolve()}"])


def publish(
    page: Path,
    about: dict[str, Any],
    trials: pd.DataFrame,
    sheets: Sequence[TaskSheet],
    hearings: Mapping[str, Hearing],
    audio: Mapping[str, Path],
    method: Method,
    progress: Progress,
) -> Report:
    """`about` is the start of the summary: its `title`, `participants`, `models` and `notes`."""
    counted = by_task(trials[trials["excluded"] == ""], [s.name for s in sheets])
    kind = main_kind(counted)
    progress = progress if len(trials) > _SLOW else silent
    # The products are small, so more threads would only change the last digits.
    with threadpool_limits(1):
        people = {task: rows[rows["kind"] == kind] for task, rows in counted.items()}
        tables, listeners = add_listeners(sheets, hearings, people, method.seed)
        if tables:
            added = by_task(pd.concat(tables), counted)
            counted = {task: pd.concat([rows, added[task]]) for task, rows in counted.items()}
            trials = pd.concat([trials, *tables], ignore_index=True)
        results = summarise(sheets, counted, method, progress)
    libraries = ["clonk", "numpy", "scipy", *(["scikit-learn"] if listeners else [])]
    summary = (
        about
        | results
        | {
            "models": about["models"] | listeners,
            "clonk": version("clonk"),
            "versions": {name: version(name) for name in libraries}
            | {"Python": platform.python_version()},
            "resamples": method.resamples,
            "bootstrap_seed": method.seed,
            "margin": method.margin,
        }
    )
    summary["notes"] = cautions(summary) + about["notes"]
    summary |= {"findings": findings(summary), "methods": methods(summary)}

    tables_by_name = {frame.__name__: frame(summary) for frame in frames.FRAMES}
    charts = figures.charts(summary, tables_by_name)
    summary["figures"] = [chart.name for chart in charts]
    files = {"scores.csv": _csv(tables_by_name["scores"])}
    for done, (chart, drawn) in enumerate(zip(charts, rendered(charts), strict=True), 1):
        forms = drawn | {"csv": _csv(chart.numbers)}
        files |= {f"figures/{chart.name}.{suffix}": form for suffix, form in forms.items()}
        progress("Drawing", done, len(charts))
    files[page.name] = render_page(summary, charts, files, audio).encode()
    files["summary.json"] = json.dumps(summary, indent=1, allow_nan=False).encode()
    _write(page.parent, files)
    return Report(page, summary, trials, **tables_by_name)


def _csv(frame: pd.DataFrame) -> bytes:
    text = {str(name): frame[name].map(as_text) for name in frame.select_dtypes(exclude="number")}
    return (
        frame.assign(**text).to_csv(index=False, lineterminator="\n", float_format="%.6g").encode()
    )


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """An earlier report's figures go, so that none is taken for a figure of these numbers."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    earlier: set[str] = set()
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        earlier = set(json.loads((folder / "summary.json").read_bytes())["figures"])
    for name, content in files.items():
        with replacing(folder / name) as partial:
            partial.write_bytes(content)
    for file in (folder / "figures").iterdir():
        ours = file.stem in earlier and file.suffix in (".svg", ".pdf", ".csv")
        if ours and f"figures/{file.name}" not in files:
            file.unlink()
