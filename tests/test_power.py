"""Planning a study's size."""

import json

import numpy as np
import pytest
from conftest import clonk, edit, sql

from clonk.analysis.power import plan_study
from clonk.analysis.statistics import Consistency
from clonk.analysis.synthetic import population_with
from clonk.experiment.simulate import simulate
from clonk.stimuli.errors import InputError


@pytest.mark.parametrize(("options", "accuracy", "kappa"), [(2, 0.75, 0.2), (4, 0.6, 0.35)])
def test_made_up_people_have_the_accuracy_and_consistency_asked_for(options, accuracy, kappa):
    people, _ = population_with(options, accuracy, kappa).study(100, 3000, np.random.default_rng(1))
    assert people.is_right.mean() == pytest.approx(accuracy, abs=0.02)
    assert Consistency(people).estimate == pytest.approx(kappa, abs=0.02)


def test_a_planned_design_gives_the_precision_and_costs_what_its_people_earn(study):
    edit(study, "clips = 4", "clips = 52")
    edit(study, 'service = "link"', 'service = "mturk"\nreward = 5.00\nbonus_per_correct = 0.01')
    design = json.loads(clonk("power", study, "--precision", 0.04, "--json").stdout)["designs"][-1]
    assert design["cost"] == pytest.approx(design["participants"] * (5 + 0.01 * 5 * 52) * 1.2)
    population, rng = population_with(2, 0.75, 0.2), np.random.default_rng(2000)
    sizes = design["participants"], design["clips"], rng, design["per_participant"]
    accuracies = [population.study(*sizes)[0].is_right.mean() for _ in range(1000)]
    assert 1.96 * np.std(accuracies) == pytest.approx(0.04, rel=0.12)
    assert plan_study(study, precision=0.002).designs.empty


def test_people_are_a_pilot_and_simulated_participants_are_not(study, running):
    simulate(running.design, running.sign, running.url, 10)
    assert set(plan_study(study).present["basis"]) == {"assumed"}
    sql(study, "UPDATE participants SET kind = 'human'")
    for aim in ({"precision": 0.1}, {"difference": 0.2, "statistic": "error-consistency"}):
        plan = plan_study(study, **aim)
        assert set(plan.present["basis"]) == {"pilot of 10"}
        assert len(plan.designs)


@pytest.mark.parametrize(
    ("aim", "cause"),
    [
        ({"precision": 5}, "0.05 for five points"),
        ({"precision": 0.1, "difference": 0.1}, "not both"),
        ({"accuracy": 0.4}, "above chance"),
        ({"statistic": "kappa"}, "error-consistency"),
        ({"power": 80}, "as in 0.8"),
    ],
)
def test_an_impossible_aim_is_named(study, aim, cause):
    with pytest.raises(InputError, match=cause):
        plan_study(study, **aim)
