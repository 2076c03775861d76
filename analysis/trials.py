"""One trial table for every kind of observer."""

import pandas as pd

from ..experiment.database import Database
from ..experiment.design import Design
from ..experiment.export import Tables
from ..experiment.settings import Settings
from ..model.inference import Inference


def participant_trials(database: Database, settings: Settings) -> pd.DataFrame:
    rows = Tables(database, settings).trials()
    header = next(rows)
    return pd.DataFrame(rows, columns=list(header))


def model_trials(design: Design, name: str, results: dict[str, Inference]) -> pd.DataFrame:
    """The answer that each of a model's states implies: one row for each task, item and sweep."""
    rows = [
        (name, "model", task.name, clip.item, clip.truths[task.name], task.answer(state), sweep)
        for block in design.heard_by_models()
        for clip in design.select("test", block)
        for sweep, state in enumerate(results[clip.item].states)
        for task in design.blocks[block].tasks
    ]
    columns = ["observer", "kind", "task", "item", "truth", "response", "sweep"]
    return pd.DataFrame(rows, columns=columns)
