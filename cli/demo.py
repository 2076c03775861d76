"""The jobs that need a server and its clients together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..experiment.database import open_database
from ..experiment.design import prepare
from ..experiment.facts import Signer
from ..experiment.simulate import Simulation, finished_so_far, simulate
from ..experiment.study import REPORT_PAGE, STUDY_FILE, init_study, load_study, study_folder
from ..server import LOOPBACK, Running, serving
from ..stimuli.parallel import Progress, silent

if TYPE_CHECKING:
    from ..analysis.report import Report

DEMO_PARTICIPANTS = 20


def simulate_study(
    study: Path | str, count: int, url: str | None = None, progress: Progress = silent
) -> Simulation:
    """Run simulated participants against `url`, or against a server started for them."""
    if url is None:
        with serving(study, progress=progress, public=False) as running:
            return simulate(running.design, running.sign, running.url, count, progress)
    loaded = load_study(study)
    with open_database(loaded) as database:
        design, sign = prepare(loaded, database, progress), Signer(database)
    return simulate(design, sign, url, count, progress)


@contextmanager
def run_demo(
    study: Path | str,
    host: str = LOOPBACK,
    port: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
    public: bool = True,
) -> Iterator[tuple[Running, "Report"]]:
    """Do whatever is left of the whole job. Yields the server and the report."""
    from ..analysis.report import write_report

    if not (Path(study).is_file() or Path(study, STUDY_FILE).exists()):
        init_study(study)
    folder = study_folder(study)
    with serving(folder, host, port, folder / REPORT_PAGE, progress, public) as running:
        missing = DEMO_PARTICIPANTS - finished_so_far(running.database, running.design)
        if missing > 0:
            simulate(running.design, running.sign, running.url, missing, progress)
        yield running, write_report(folder, jobs=jobs, progress=progress)
