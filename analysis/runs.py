"""Running a model on a study's clip files, with a cache that makes it resumable."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from ..experiment.clips import Clip
from ..experiment.study import Study
from ..model.infer import infer_files
from ..model.inference import Inference, Model
from ..stimuli.bank import solve_missing
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from ..stimuli.installation import installation_digest
from ..stimuli.parallel import Progress, silent


def run_model(
    study: Study,
    clips: list[Clip],
    name: str,
    model: Model,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Inference]:
    """The model's result for each item. Only clips that it has not yet heard are run."""
    folder = study.folder
    # With the installation in the key, no result outlives the code or the bank that gave it.
    key = f"{model!r} {study.scene()} {installation_digest()}"
    settings = hashlib.sha256(key.encode()).hexdigest()
    shelf = folder / "models" / f"{name}-{settings[:12]}"
    shelf.mkdir(parents=True, exist_ok=True)
    results = {c.item: kept for c in clips if (kept := _read(shelf / f"{c.sha256}.json"))}
    missing = [clip for clip in clips if clip.item not in results]
    if missing:
        solve_missing(study.prior.bodies(), progress)
        progress(f"Running {name}", len(results), len(clips))
    heard = infer_files([clip.path(folder) for clip in missing], model, 0, jobs, scheduler)
    for clip, result in zip(missing, heard, strict=True):
        if isinstance(result, InputError):
            raise result
        with replacing(shelf / f"{clip.sha256}.json") as partial:
            partial.write_text(json.dumps(asdict(result)), encoding="utf-8")
        results[clip.item] = result
        progress(f"Running {name}", len(results), len(clips))
    return {clip.item: results[clip.item] for clip in clips}


def _read(path: Path) -> Inference | None:
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # not yet run, or cut short by a power failure
        return None
    return Inference(tuple(Drop(**state) for state in stored["states"]), tuple(stored["distances"]))
