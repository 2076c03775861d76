"""The tasks of trial tables from anywhere, and the checks that keep them from misleading."""

import pandas as pd

from ..experiment.tasks import credit_for
from ..stimuli.errors import InputError
from .answers import in_order
from .outside import ONLY_TASK, Layout, where
from .trials import TaskSheet
from .wording import some

MOST_OPTIONS, MOST_TASKS, MOST_MODELS, MOST_OBSERVERS = 120, 100, 40, 50_000
MOST_ITEMS = 100_000
MOST_CELLS = 20_000_000  # observers or sweeps, times items, in one task


def sheets_of(trials: pd.DataFrame, layout: Layout, notes: list[str]) -> list[TaskSheet]:
    """One for each task of `read_trials`. What a reader should know is added to `notes`."""
    _check_truths(trials, layout)
    counted = trials[trials["excluded"] == ""]
    if counted.empty:
        raise InputError("every row is marked as excluded; check that column")
    _at_most(MOST_TASKS, counted["task"].nunique(), "tasks")
    _at_most(MOST_MODELS, counted.loc[counted["kind"] == "model", "observer"].nunique(), "models")
    tasks = counted.groupby("task", observed=True, sort=False)
    return [_sheet(str(name), rows, layout, notes) for name, rows in tasks]


def _sheet(name: str, rows: pd.DataFrame, layout: Layout, notes: list[str]) -> TaskSheet:
    _at_most(MOST_ITEMS, rows["item"].nunique(), f"items in {name}")
    items = in_order(rows["item"].unique())
    truths = rows.drop_duplicates("item").set_index("item")["truth"].astype(str)[items]
    truths.index = pd.Index(items)
    true, given = set(truths), set(rows["response"].unique()) - {""}
    spelled = {option.casefold() for option in true | given}
    options = in_order(true | given | {b for b in layout.buttons if b.casefold() not in spelled})
    _at_most(MOST_OPTIONS, len(options), f"different truths and responses in {name}")
    people = rows[rows["kind"] != "model"]
    _at_most(MOST_OBSERVERS, people["observer"].nunique(), f"participants in {name}")
    steps = rows["sweep"].nunique() if "sweep" in rows else 0
    cells = max(people["observer"].nunique(), steps * len(options)) * len(items)
    _at_most(MOST_CELLS, cells, f"pairs of an observer and an item in {name}")
    _check_responses(name, rows, true, notes)
    if not layout.repeats:
        _check_repeats(rows)
    _check_models(name, rows[rows["kind"] == "model"], set(people["item"].unique()) or set(items))
    latent = None
    if "latent" in rows:
        values = rows.groupby("item", observed=True)["latent"].first()
        latent = pd.Series(values[items].to_numpy(), items, name=layout.latent)
    label = "All items" if name == ONLY_TASK else name
    return TaskSheet(name, label, "", tuple(options), truths, latent, credit_for(name))


def _at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"there are {count:,} {what}, and a report takes {limit:,}; "
            "check that the columns are the right ones, or split the table"
        )


def _check_truths(trials: pd.DataFrame, layout: Layout) -> None:
    """An item has one truth in a task, and one value of the latent."""
    if layout.latent and "latent" not in trials:
        raise InputError(f"no table has a column named {layout.latent}; correct --latent")
    for column, what in (("truth", "truths"), ("latent", f"values of {layout.latent}")):
        if column not in trials:
            continue
        distinct = trials.dropna(subset=column).drop_duplicates(["task", "item", column])
        torn = distinct[distinct.duplicated(["task", "item"], keep=False)]
        if len(torn):
            first, *_ = (rows for _, rows in torn.groupby(["task", "item"], sort=False))
            versions = [f"{first[column].iloc[n]} in {where(first.iloc[n:])}" for n in (0, 1)]
            task = "" if (name := first["task"].iloc[0]) == ONLY_TASK else f" of task {name}"
            raise InputError(
                f"conflicting {what} for {some(torn['item'].unique())}: "
                f"item {first['item'].iloc[0]}{task} is {' and '.join(versions)}; "
                "correct it, or name a column of tasks with --column task=NAME"
            )


def _check_responses(task: str, rows: pd.DataFrame, true: set[str], notes: list[str]) -> None:
    answered = rows[rows["response"] != ""]
    possible = answered["response"].isin(true)
    if possible.all():
        return
    # A file or a model in another code must not pass for a bad observer.
    models = answered["kind"] == "model"
    known = possible | (models & answered["response"].isin(answered["response"][~models].unique()))
    whose = answered["observer"].astype(object).where(models, "")
    if (lost := ~known.groupby([answered["file"], whose], observed=True).transform("any")).any():
        strange, name = answered[lost], whose[lost].iloc[0]
        raise InputError(
            f"no response to {task} {f'of {name} ' if name else ''}in {strange['file'].iloc[0]} "
            f"({some(strange['response'].unique())}) is one of its truths "
            f"({some(in_order(true))}); write both alike, or name the buttons with --buttons"
        )
    notes.append(
        f"Responses to {task} that are no item's truth count as options, and as wrong: "
        f"{some(in_order(answered.loc[~possible, 'response'].unique()))}. "
        "Leave a cell empty if it stands for no answer."
    )


def _check_repeats(rows: pd.DataFrame) -> None:
    keys = rows[["kind", "observer", "item"]].copy()
    if "sweep" in rows:
        keys["sweep"] = rows["sweep"].fillna(0).where(rows["kind"] == "model", 0)
    if (again := keys.duplicated()).any():
        same = rows[(keys == keys[again].iloc[0]).all(axis=1)]
        raise InputError(
            f"{same['observer'].iloc[0]} answers item {same['item'].iloc[0]} more than once, in "
            f"{where(same)} and in {where(same.iloc[1:])}; remove the repeats "
            f"({again.sum():,} rows), or give --repeats to count them all"
        )


def _check_models(task: str, rows: pd.DataFrame, wanted: set[str]) -> None:
    """A model must answer, from its first sweep on, every item that it is compared on."""
    for name, own in rows.groupby("observer", observed=True):
        sweeps = own["sweep"].fillna(0) if "sweep" in own else pd.Series(0, own.index)
        if len(strange := own[(sweeps % 1 != 0) | ~sweeps.between(0, 1e9)]):
            raise InputError(f"{where(strange)}: a sweep is a whole number from 0; correct it")
        needed = wanted | set(own["item"].unique())
        if lacking := in_order(needed - set(own.loc[sweeps == sweeps.min(), "item"].unique())):
            when = f" at sweep {sweeps.min():g}" if sweeps.nunique() > 1 else ""
            raise InputError(
                f"the model {name} lacks {len(lacking)} of the {len(needed)} items of {task}"
                f"{when}: {some(lacking)}; add their rows, with an empty response if it gave none"
            )
