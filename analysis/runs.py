"""Running a model on clip files, with a cache that makes it resumable."""

import hashlib
import json
import re
import time
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ..experiment.clips import Clip
from ..experiment.study import Study
from ..model.infer import infer_files
from ..model.inference import Inference, Model
from ..model.own import OwnModel, as_model
from ..stimuli.bank import solve_missing
from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from ..stimuli.installation import installation_digest
from ..stimuli.parallel import Progress, silent
from ..stimuli.scenes import SCENES, scene_of

_FEWEST_CHECKED, _CHECKING = 3, 0.5  # clips, and seconds after which those are enough


def run_model(
    study: Study,
    clips: list[Clip],
    name: str,
    model: Model,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Inference]:
    """The model's result for each item. Only clips that it has not yet heard are run.

    It is told what people are told in the clip's block, such as the number of balls.
    """
    if type(model).__name__ == "Recording":  # by name, as importing it would slow every report
        raise InputError("recording claims no height or constants, so it cannot answer for a study")
    results: dict[str, Inference] = {}
    for told, group in groupby(clips, lambda clip: study.blocks[str(clip.block)].told):
        files = {clip.item: clip.path(study.folder) for clip in group}
        informed: Any = model
        if told is not None and is_dataclass(model) and hasattr(model, "prior"):
            informed = replace(informed, prior=told)
        heard = run_on_files(
            [*files.values()], study.folder, name, informed, study, jobs, scheduler, progress
        )
        results |= dict(zip(files, heard, strict=True))
    return results


def run_on_files(
    files: Sequence[Path],
    folder: Path,
    name: str,
    model: Model,
    study: Study | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[Inference]:
    """The model's result for each file. They are kept under `folder`, by the file's hash.

    Without a study, the files are drops.
    """
    model, scene = as_model(model), scene_of(study.prior) if study else "drop"
    # With the installation in the key, no result outlives the code or the bank that gave it.
    key = f"{model!r} {study and study.scene()} {installation_digest()}"
    label = re.sub("[^A-Za-z0-9-]", "_", name)[-40:]
    shelf = folder / "models" / f"{label}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    shelf.mkdir(parents=True, exist_ok=True)
    places = [shelf / f"{hashlib.sha256(file.read_bytes()).hexdigest()}.json" for file in files]
    results = {index: kept for index, place in enumerate(places) if (kept := _read(place))}
    if isinstance(model, OwnModel):
        kept_by_file = {files[i]: results[i] for i in sorted(results, key=places.__getitem__)}
        if not _answers_as_before(model, kept_by_file, scheduler):
            results = {}
            for place in shelf.glob("*.json"):
                place.unlink()
    missing = [index for index in range(len(files)) if index not in results]
    if missing:
        solve_missing(study.prior.bodies() if study else (), progress)
        progress(f"Running {name}", len(results), len(files))
    heard = infer_files([files[index] for index in missing], model, 0, jobs, scheduler, progress)
    for index, result in zip(missing, heard, strict=True):
        if isinstance(result, InputError):
            raise result
        if not result.states:
            raise InputError(f"{files[index]}: {name} gives no answer, since {result.poor_fit}")
        if (answered := scene_of(result.estimate)) != scene:
            raise InputError(
                f"{name} answers with the latents of the {answered} scene, "
                f"and the clips are of the {scene} scene"
            )
        stored = asdict(result) | {"scene": scene}
        with replacing(places[index]) as partial:
            partial.write_text(json.dumps(stored, default=float), encoding="utf-8")
        results[index] = result
        progress(f"Running {name}", len(results), len(files))
    return [results[index] for index in range(len(files))]


def _answers_as_before(model: Model, kept: dict[Path, Inference], scheduler: str | None) -> bool:
    """A user's model can depend on more than its key shows, so it hears some clips again."""

    def told(result: Inference | InputError) -> list[str]:
        return [] if isinstance(result, InputError) else [s.describe() for s in result.states]

    end = time.monotonic() + _CHECKING
    again = infer_files([*kept], model, 0, 1, scheduler)
    for count, (old, new) in enumerate(zip(kept.values(), again, strict=True), 1):
        if told(old) != told(new):
            return False
        if count >= _FEWEST_CHECKED and time.monotonic() > end:
            break
    return True


def _read(path: Path) -> Inference | None:
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # not yet run, or cut short by a power failure
        return None
    return Inference(
        tuple(SCENES[stored["scene"]].event(**state) for state in stored["states"]),
        tuple(stored["distances"]),
        stored["probabilities"],
        {name: (low, high) for name, (low, high) in stored["intervals"].items()},
        stored["poor_fit"],
        tuple(stored["unknown"]),
    )
