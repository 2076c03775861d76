"""The items on which participants and models differ most."""

from typing import Any

import numpy as np

from .answers import Answers
from .trials import TaskSheet

_DISPUTED = 3  # clips of each task


def disagreements(
    sheet: TaskSheet, people: Answers, models: dict[str, Answers]
) -> list[dict[str, Any]]:
    """The items on which the participants' accuracy is furthest from the models'."""
    if not (people and models):
        return []
    rates = np.array([m.right[0] / np.maximum(m.answered, 1) for m in models.values()])
    # One answer each way keeps an item that few have heard from looking extreme.
    gaps = np.abs(rates - (people.right.sum(axis=0) + 1) / (people.answered + 2)).mean(axis=0)
    order = np.argsort(-gaps.round(9), kind="stable")

    def shares(answers: Answers, item: int) -> dict[str, float]:
        counts = answers.choices[item]
        chosen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return {sheet.options[o]: float(counts[o] / answers.answered[item]) for o in chosen}

    return [
        {
            "item": sheet.truths.index[item],
            "truth": sheet.truths.iloc[item],
            "answers": int(people.answered[item]),
            "accuracy_gap": round(float(gaps[item]), 12),
            "participants": shares(people, item),
            "models": {name: shares(model, item) for name, model in models.items()},
        }
        for item in order[people.answered[order] > 0][:_DISPUTED]
    ]
