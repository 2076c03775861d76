"""The jobs that need a server and its clients together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..experiment.database import Database
from ..experiment.design import prepare
from ..experiment.export import COLUMNS, trial_rows
from ..experiment.simulate import Simulation, simulate
from ..experiment.study import STUDY_FILE, init_study, load_study, study_folder
from ..server import LOOPBACK, serving
from ..stimuli.parallel import Progress, silent

if TYPE_CHECKING:
    from ..analysis.report import Report

DEMO_PARTICIPANTS = 20


def simulate_study(
    study: Path | str, count: int, url: str | None = None, progress: Progress = silent
) -> Simulation:
    """Run simulated participants against `url`, or against a server started for them."""
    if url is None:
        with serving(study, progress=progress) as running:
            return simulate(running.design, running.url, count, progress)
    loaded = load_study(study)
    with Database(loaded.folder) as database:
        design = prepare(loaded, database, progress)
    return simulate(design, url, count, progress)


@contextmanager
def run_demo(
    study: Path,
    host: str = LOOPBACK,
    port: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Iterator[tuple[str, "Report"]]:
    """Do whatever is left of the whole job. Yields the study's address and report while serving."""
    from ..analysis.report import REPORT_PAGE, write_report

    if not (study.is_file() or (study / STUDY_FILE).exists()):
        init_study(study)
    folder = study_folder(study)
    with serving(folder, host, port, folder / REPORT_PAGE, progress) as running:
        with Database(folder) as database:
            rows = (dict(zip(COLUMNS, row, strict=True)) for row in trial_rows(database))
            wanted = ("simulated", running.design.id)
            done = {row["observer"] for row in rows if (row["kind"], row["design"]) == wanted}
        if len(done) < DEMO_PARTICIPANTS:
            simulate(running.design, running.url, DEMO_PARTICIPANTS - len(done), progress)
        yield running.url, write_report(folder, jobs=jobs, progress=progress)
