"""One trial table for every kind of observer."""

import pandas as pd

from ..experiment.database import Database
from ..experiment.design import Design
from ..experiment.export import COLUMNS, trial_rows
from ..model.inference import Inference


def participant_trials(database: Database) -> pd.DataFrame:
    return pd.DataFrame(trial_rows(database), columns=list(COLUMNS))


def model_trials(design: Design, name: str, results: dict[str, Inference]) -> pd.DataFrame:
    """The answer that each of a model's states implies: one row for each task, item and sweep."""
    rows = [
        (name, "model", task.name, clip.item, clip.truths[task.name], task.answer(state), sweep)
        for block in design.blocks
        for clip in design.select("test", block)
        for sweep, state in enumerate(results[clip.item].states)
        for task in design.blocks[block].tasks
    ]
    columns = ["observer", "kind", "task", "item", "truth", "response", "sweep"]
    return pd.DataFrame(rows, columns=columns)
