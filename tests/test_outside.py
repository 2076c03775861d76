"""Reports of trial tables that were made elsewhere."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import soundfile
from conftest import clonk
from scipy.stats import norm
from sklearn.metrics import cohen_kappa_score

from clonk.analysis.outside import Layout
from clonk.analysis.outside_report import report_trials
from clonk.analysis.synthetic import Population
from clonk.stimuli.errors import InputError

OPTIONS = np.array(["glass", "steel", "wood"])
HEADER = "observer,kind,task,item,truth,response\n"


@pytest.fixture
def table():
    groups = Population(3).study(5, 18, np.random.default_rng(0))
    frames = [
        pd.DataFrame(
            {
                "observer": [f"{kind}{number}" for number in answers.observer],
                "kind": kind,
                "task": "material",
                "item": [f"clip{number}" for number in answers.item],
                "truth": OPTIONS[answers.truth],
                "response": OPTIONS[answers.response],
            }
        )
        for kind, answers in zip(("human", "model"), groups, strict=True)
    ]
    frames[0].loc[3, "response"] = None
    return pd.concat(frames, ignore_index=True)


@pytest.fixture
def report(tmp_path, undrawn):
    """Reports on text, files or frames."""

    def run(*tables, clips=None, **layout):
        files = [tmp_path / f"t{n}.csv" if isinstance(t, str) else t for n, t in enumerate(tables)]
        for file, text in zip(files, tables, strict=True):
            if isinstance(text, str):
                file.write_bytes(text.encode())
        return report_trials(files, tmp_path / "out", Layout(**layout), clips, resamples=100)

    return run


def test_everyday_forms_of_a_table_give_the_same_numbers(table, report, tmp_path):
    clean = report(table.to_csv(index=False)).summary["tasks"]
    people = table[table["kind"] == "human"]
    assert clean["material"]["human"]["accuracy"] == pytest.approx(
        (people["truth"] == people["response"]).mean()
    )
    excel = table.assign(
        response=" " + table["response"].str.upper(), kind=table["kind"].str.title()
    )
    excel = excel.rename(columns=str.title).sample(frac=1, random_state=0)
    text = excel.to_csv(index=False, sep=";", lineterminator="\r\n;;;;;\r\n")
    table.to_excel(tmp_path / "book.xlsx", startrow=2, index=False)
    for forms in (
        [f"\ufeffOur study, June;;;;;\r\n{text}"],
        [table.to_csv(na_rep="NA", sep="\t")],
        [tmp_path / "book.xlsx"],
        [table],
        [people.drop(columns=["kind", "task"]), table[table["kind"] == "model"]],
    ):
        assert report(*forms).summary["tasks"] == clean


@pytest.mark.parametrize(
    ("labels", "people", "layout"),
    [(["0", "1"], 6, {}), (["None", "Some"], 2, {}), (["NA", "SA"], 4, {"buttons": "NA,SA"})],
)
def test_a_ragged_design_gives_what_plain_pandas_gives(report, labels, people, layout):
    rng = np.random.default_rng(people)
    truths = pd.Series(rng.choice(labels, 40, p=[0.7, 0.3]))
    rows = [
        (f"o{n}", "human" if n else "model", item, truth, response, float(n == 1))
        for n in range(people + 1)
        for item, truth in truths.items()
        if n == 0 or (item > 4 and rng.random() < 0.7)
        for response in rng.choice([truth, *labels, ""], 1, p=[0.4, 0.25, 0.25, 0.1])
    ]
    table = pd.DataFrame(
        rows, columns=["observer", "kind", "item", "truth", "response", "excluded"]
    )
    task = report(table.sample(frac=1, random_state=0).to_csv(), **layout).summary["tasks"]["task"]
    human, model = task["human"], task["models"]["o0"]

    kept = table.assign(right=1.0 * (table["truth"] == table["response"])).query("excluded == 0")
    right = kept.pivot_table("right", "item", "observer")
    own, answers = right.pop("o0"), kept.query("kind == 'human'")
    rates = right.mean(axis=1).dropna()

    def kappa(a, b):
        return cohen_kappa_score(*pd.concat([a, b], axis=1).dropna().to_numpy().T)

    pairs = [kappa(right[a], right[b]) for a, b in combinations(right, 2)]
    assert (task["options"], human["observers"]) == (labels, people - 1)
    assert human["error_consistency"] == (pytest.approx(np.mean(pairs)) if pairs else None)
    for found, expected in (
        (human["accuracy"], answers["right"].mean()),
        (human["d_prime"], norm.ppf(answers.groupby("truth")["right"].mean()).sum()),
        (model["accuracy"], own.mean()),
        (model["accuracy_gap"], own[rates.index].mean() - answers["right"].mean()),
        (model["error_consistency"], np.mean([kappa(own, right[name]) for name in right])),
        (model["item_correlation"], own.corr(rates)),
    ):
        assert found == pytest.approx(expected)


def test_only_a_model_that_foresees_errors_is_said_to_beat_the_true_answer(report):
    rng = np.random.default_rng(0)
    truths = np.arange(60) % 2
    lured = truths ^ (np.arange(60) < 12)  # the first twelve items fool nearly everyone
    answers = {f"p{n}": lured ^ (rng.random(60) < 0.1) for n in range(8)}
    for model, words in ((truths, "It is not shown to do better"), (lured, "It does better")):
        rows = [
            (name, "model" if name == "m" else "human", "t", *row)
            for name, responses in (answers | {"m": model}).items()
            for row in zip(range(60), truths, responses, strict=True)
        ]
        summary = report(pd.DataFrame(rows, columns=HEADER.strip().split(","))).summary
        assert f"{words} than the true answer alone" in summary["findings"][0]


def test_a_label_is_one_label_however_it_is_typed_and_none_is_no_answer(report):
    rows = ["p,human,t,a,aigu\u00eb,aigue\u0308", "p,human,t.,b,low,\uff4c\uff4f\uff57"]
    rows += ["p,human,t,c,low,Low.", "p,human,t,d,low,None"]
    task = report(HEADER + "\n".join(rows)).summary["tasks"]["t"]
    assert (task["human"]["confusion"], task["human"]["unanswered"]) == ([[1, 0], [0, 2]], 1)


def test_buttons_that_are_named_by_numbers_are_not_taken_for_places(report):
    pressed = HEADER + "p,human,t,a,1,0\np,human,t,b,2,1\np,human,t,c,3,2\n"
    named = "m,model,t,a,1,1\nm,model,t,b,2,2\nm,model,t,c,3,3\n"
    task = report(pressed + named, buttons="1,2,3").summary["tasks"]["t"]
    assert task["human"]["accuracy"] == task["models"]["m"]["accuracy"] == 1
    with pytest.raises(InputError, match="row 3: '1' could be a button's name or its place"):
        report(pressed + "p,human,t,d,3,3", buttons="1,2,3")
    with pytest.raises(InputError, match="a model's '1' could be a button's name"):
        report(pressed + named.replace("3,3", "3,2"), buttons="1,2,3")


def test_files_of_one_name_are_not_one_participant(report, tmp_path):
    with pytest.raises(InputError, match="would be one participant"):
        report(tmp_path / "a/data.csv", tmp_path / "b/data.csv", observer_from_file=True)


def test_a_jspsych_export_is_read_by_its_buttons_and_its_other_rows_are_counted(report):
    rows = ['"stimulus","answer","response"', '"<p>Hello</p>","","null"']
    rows += ['"a/1.wav","low","0"', '"a/2.wav","high","0"', '"a/3.wav","high","null"']
    columns = {"item": "stimulus", "truth": "answer"}
    text = "\r\n".join(rows)
    done = report(text, text, columns=columns, buttons=["low", "high"], observer_from_file=True)
    human = done.summary["tasks"]["task"]["human"]
    assert (human["observers"], human["unanswered"], human["confusion"]) == (2, 2, [[0, 2], [0, 2]])
    assert any("have no truth" in note and ": 2." in note for note in done.summary["notes"])
    with pytest.raises(InputError, match="--buttons"):
        report(text, columns=columns, observer_from_file=True)


def test_exclusions_repeats_sweeps_latents_and_the_syllable_na_are_honoured(report):
    rows = [f"p,human,{i},{t},{t},,FALSE,{i / 10}" for i, t in enumerate(["na", "ba"] * 6)]
    rows += ["p,human,0,na,NA,,,0", "p,human,1,ba,na,,too fast,0.1", "q,human,0,na,ba,,TRUE,0"]
    rows += [f"m,model,{i}.0,{t},ba,0,," for i, t in enumerate(["na", "ba"] * 6)]
    rows += ["m,model,0,na,na,10,,", "m,model,2,na,na,20,,"]
    text = "observer,kind,item,truth,response,sweep,excluded,pitch\n" + "\n".join(rows)
    done = report(text, repeats=True, latent="Pitch")
    task = done.summary["tasks"]["task"]
    assert task["human"]["accuracy"] == pytest.approx(12 / 13)
    assert task["human"]["accuracy_by_latent"] == [0.75, 1, 1, 1]
    assert task["models"]["m"]["accuracy_by_sweep"] == pytest.approx([6 / 12, 7 / 12, 8 / 12])
    assert done.sweeps["sweep"].dropna().tolist() == [0, 10, 20]
    assert done.excluded["reason"].tolist() == ["too fast (1 of 14 answers)", "marked as excluded"]
    assert len(done.trials) == len(rows)


def test_a_model_is_compared_on_the_items_that_people_answered(report):
    rows = ["p,human,balls-2,a,x+y,x+y", "p,human,balls-2,b,x+x,x+y"]
    rows += ["m,model,balls-2,a,x+y,x+y", "m,model,balls-2,b,x+x,x+x", "m,model,balls-2,c,y+y,x+x"]
    task = report(HEADER + "\n".join(rows)).summary["tasks"]["balls-2"]
    model = task["models"]["m"]
    assert (model["accuracy"], model["accuracy_gap"]) == (pytest.approx(2 / 3), 0.5)
    assert (task["human"]["credit"], model["credit_gap"]) == (0.75, 0.25)
    assert model["confusion_difference"] == [[1, -1, 0], [0, 0, 0], None]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("p,human,t,a,x,x\nq,human,t,a,y,x", r"truths for a: .* x in .*row 2 and y in .*row 3"),
        ("p,human,t,a,x,x\np,human,t,b,y,x\nm,model,t,a,x,x", "m lacks 1 of the 2 items of t: b"),
        ("p,human,t,a,x,x\np,human,t,a,x,x", "p answers item a more than once.*--repeats"),
        ("p,human,t,a,x,x\nq,human,t,a,,x", "row 3 has no truth"),
        ("p,human,t,a,x,x\n,human,t,a,x,x", "row 3 has no observer"),
        ("p,human,t,a,NA,NA\nq,human,t,a,NA,SA\np,human,t,b,SA,SA", "row 3: the truth NA could be"),
        ("p,human,t,a,x,x\nm,model,t,a,x,0", r"no response to t of m in .* \(0\)"),
        ("p,robot,t,a,x,x", "row 2: unknown kind 'robot'"),
        ("\n".join(f"p,human,t,{i},{i},{i}" for i in range(121)), "121 different truths"),
        pytest.param(
            "\n".join(f"p,human,t,{i},x,x" for i in range(100_001)), "100,001 items", id="items"
        ),
    ],
)
def test_a_table_that_would_mislead_is_refused_by_name(report, tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        report(HEADER + rows)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("seed", range(25))
def test_every_null_of_a_tiny_or_ragged_table_says_why(report, seed):
    rng = np.random.default_rng(seed)
    truths = rng.choice(OPTIONS[: rng.integers(1, 4)], rng.integers(1, 14))
    rows = [
        (f"{kind}{n}", kind, "t", f"i{i}", truth, truth if rng.random() < skill else wrong)
        for kind in ("human", "simulated", "model")
        for n, skill in enumerate(rng.choice([0, 0.6, 1], rng.integers(kind == "model", 4)))
        for i, truth in enumerate(truths)
        for wrong in rng.choice([*truths, ""], int(kind == "model" or rng.random() < 0.8))
    ]
    done = report(pd.DataFrame(rows, columns=HEADER.strip().split(",")))
    scores = done.scores
    assert (scores["low"].isna() == (scores["undefined"] != "")).all()
    assert not (
        (scores["low"] > scores["value"] + 1e-6) | (scores["high"] < scores["value"] - 1e-6)
    ).any()
    assert "nan" not in done.page.read_text(encoding="utf-8").replace("resonan", "")


def test_with_audio_the_listeners_learn_from_the_other_items(table, report, tmp_path):
    rng, time = np.random.default_rng(0), np.arange(8000) / 16_000
    for item, truth in table.groupby("item")["truth"].first().items():
        pitch = {"glass": 3000, "steel": 1000, "wood": 300}[truth] * rng.uniform(0.9, 1.1)
        tone = np.sin(2 * np.pi * pitch * time) * np.exp(-20 * time) / 2
        soundfile.write(tmp_path / f"{item}.flac", tone, 16_000)
    done = report(table, clips=tmp_path)
    assert done.summary["tasks"]["material"]["models"]["baseline"]["accuracy"] == 1
    assert set(done.summary["ranking"]["models"]) == {"model0", "human-like", "baseline"}
    assert done.page.read_text(encoding="utf-8").count("<audio") == 3


def test_the_command_maps_columns_and_keeps_users_text_as_text(table, tmp_path):
    table = table.replace({"wood": "=1+$x_{$", "model0": "<b>m</b>", "material": "../a task"})
    table["item"] = table["observer"] + "_" + table["item"]
    table.rename(columns={"observer": "Subj"}).to_csv(tmp_path / "t.csv")
    command = "report", "--trials", tmp_path / "t.csv", "-o", tmp_path / "out"
    assert "--column observer=NAME" in clonk(*command).stderr
    done = clonk(*command, "--column", "observer=subj", "--item-pattern", "[^_]+$")
    assert "people were right" in done.stdout
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["tasks"]["../a task"]["items"] == 18
    assert "<b>m</b>" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "'=1+$x_{$" in set(pd.read_csv(tmp_path / "out/figures/a-task-confusion.csv")["truth"])
