"""Plans and pages, from made-up outcomes."""

import json

import numpy as np
import pytest
import yaml

from mmi_tf import UserError, reproduce
from mmi_tf.evaluation.charts import score_lines
from mmi_tf.studies.jobs import plan, select
from mmi_tf.studies.outcome import Ending
from mmi_tf.studies.page import write_page
from mmi_tf.studies.results import Results
from mmi_tf.studies.study import load_study, shipped_studies

STUDY = {
    "title": "Digits",
    "config": "quickstart",
    "minutes": 2,
    "seeds": [0, 1],
    "axes": {
        "pairs": {"few": {"data.paired_fraction": 0.01}, "many": {"data.paired_fraction": 0.5}},
        "method": {"ours": {}, "star": {"model.method": "stargan"}},
    },
    "tables": [{"title": "Scores", "scores": ["ssim"]}],
}


@pytest.fixture
def study_file(tmp_path):
    def write(**changes):
        path = tmp_path / "mine.yaml"
        path.write_text(yaml.safe_dump(STUDY | changes, sort_keys=False))
        return str(path)

    return write


def finish(job, ssims, symptoms=()):
    """`ssims` is by (source, target). Copying scores half as much."""

    def scores(ssim):
        return {"ssim": ssim, "rivals": {"copy": {"ssim": ssim / 2}}, "real": {}}

    metrics = {
        "format_version": 1,
        "split": "test",
        "extractors": {},
        "missing": [],
        "parameters": {"translators": 12345, "critics": 6},
        "mean": scores(np.mean(list(ssims.values()))),
        "directions": {
            f"{a}_to_{b}": {"source": a, "target": b, "symptoms": symptoms, **scores(ssim)}
            for (a, b), ssim in ssims.items()
        },
    }
    Ending(scored_with=job.config.evaluate, scores=metrics["mean"], steps=700, seconds=61.5).save(job)
    (job.folder / "metrics.json").write_text(json.dumps(metrics))


@pytest.fixture
def page(study_file, tmp_path):
    """The page's lines, after `runs` have ended: SSIMs by direction, or None where one diverged."""

    def write(runs, **changes):
        study = load_study(study_file(**changes))
        jobs = {job.name: job for job in plan(study, tmp_path)}
        for name, ssims in runs.items():
            if ssims:
                finish(jobs[name], ssims, ["not_finite"] * (0 in ssims.values()))
            else:
                Ending(diverged=True).save(jobs[name])
        write_page(Results(study, list(jobs.values())), tmp_path / "mine.md", ())
        return (tmp_path / "mine.md").read_text().splitlines()

    return write


def one(ssim):
    return {("a", "b"): ssim}


def test_cells_hold_mean_and_range_and_count_the_runs_that_gave_nothing(page):
    runs = {"few/ours/seed0": one(0.8), "few/ours/seed1": one(0.6), "few/star/seed0": one(0.4)}
    runs |= {"few/star/seed1": None, "many/star/seed0": one(0)}
    lines = page(runs, tables=[{"title": "Scores", "scores": ["ssim", "fid", "parameters"]}])
    start = lines.index("| pairs | method | SSIM | FID | Translator parameters |")
    assert lines[start + 2 : start + 7] == [
        "| few | ours | 0.700 (0.600 to 0.800) | - | 12,345 |",
        "| few | star | 0.400; 1 diverged | diverged | 12,345; 1 diverged |",
        "| few | rival: copy | 0.300 (0.200 to 0.400) | - | - |",
        "| many | ours | missing | missing | missing |",
        "| many | star | " + "1 diverged, 1 missing | " * 2 + "1 diverged, 1 missing |",
    ]
    assert any(line.startswith("| few/ours/seed0 | finished | 700 | 61.5 | runs/") for line in lines)


def test_the_ssim_ratio_is_to_the_first_variant_with_the_same_seed(page):
    runs = {"few/ours/seed0": one(0.9), "few/ours/seed1": one(0.8), "many/star/seed0": one(0.5)}
    runs |= {"few/star/seed0": one(0.6), "few/star/seed1": one(0.6)}
    lines = page(runs, tables=[{"title": "Ratio", "across": "pairs", "scores": ["ssim_error_ratio"]}])
    assert "| method | pairs few | pairs many |" in lines
    assert "| star | 3.00 (2.00 to 4.00) | missing |" in lines


def test_columns_by_direction_and_target_keep_users_words_as_text(page):
    view = {"title": "[x](y)", "scores": ["ssim", "fid"], "where": {"pairs": ["few"]}}
    ssims = {("a", "<b>|"): 0.2, ("_c_d", "<b>|"): 0.4, ("<b>|", "a"): 0.9}
    tables = [view | {"across": "directions"}, view | {"across": "targets"}]
    lines = page({"few/ours/seed0": ssims}, seeds=[0], tables=tables)
    assert r"## \[x\](y)" in lines
    assert r"| method | a to \<b\>\|, SSIM | \_c_d to \<b\>\|, SSIM | \<b\>\| to a, SSIM |" in lines
    assert "| ours | 0.200 | 0.400 | 0.900 |" in lines
    assert r"| method | into \<b\>\|, SSIM | into a, SSIM |" in lines
    assert "| ours | 0.300 | 0.900 |" in lines


def test_figures_are_drawn_with_gaps_for_missing_runs(page, tmp_path):
    figures = [{"title": "Lines", "across": "pairs", "scores": ["ssim", "fid"]}]
    assert "![Lines](mine-1.png)" in page({"few/ours/seed0": one(0.5)}, figures=figures)
    assert (tmp_path / "mine-1.png").read_bytes().startswith(b"\x89PNG")
    [panel] = score_lines({"SSIM": {"ours": [[1, 3], []]}}, "pairs", ["few", "many"]).axes
    np.testing.assert_array_equal(panel.lines[0].get_ydata(), [2, np.nan])


def test_a_run_scored_another_way_counts_as_missing(page):
    assert "| few | ours | 0.500; 1 missing |" in page({"few/ours/seed0": one(0.5)})
    assert "| few | ours | missing |" in page({}, set={"evaluate.split": "validation"})


def test_the_budget_replaces_the_steps_and_later_settings_win(study_file, tmp_path):
    changes = {"set": {"data.paired_fraction": 1, "loss.gamma": 0.1, "loss.beta": 2}}
    study = load_study(study_file(**changes, skip=[{"pairs": ["many"], "method": ["star"]}]))
    jobs = plan(study, tmp_path, overrides=["loss.gamma=0.2"])
    assert [job.name for job in jobs[2:4]] == ["many/ours/seed0", "few/ours/seed1"]
    config = jobs[0].config
    assert (config.train.steps, config.train.max_minutes, config.data.paired_fraction) == (None, 2, 0.01)
    assert config.train.follow_clock
    assert (config.loss.gamma, config.loss.beta) == (0.2, 2)
    assert [job.name for job in select(jobs, ["star", "m*/seed1"])] == [
        "few/star/seed0",
        "few/star/seed1",
        "many/ours/seed1",
    ]


@pytest.mark.parametrize("name", shipped_studies())
def test_shipped_studies_plan_distinct_runs_without_mining(name, tmp_path):
    jobs = plan(load_study(name), tmp_path)
    assert len({job.folder for job in jobs}) == len(jobs) > 1
    assert not any(job.config.train.mine_pairs for job in jobs)


def test_the_ablation_on_digits_reuses_the_full_models_run(tmp_path):
    full = select(plan(load_study("ablation_digits"), tmp_path), ["full"])
    made = select(plan(load_study("rotated_mnist"), tmp_path, data="elsewhere"), ["1%/mmi_ali"])
    assert [job.folder for job in full] == [job.folder for job in made]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"minute": 1}, "Did you mean minutes"),
        ({"seeds": [1, 1]}, "appears twice"),
        ({"set": {"train.seed": 3}}, "decide train.seed"),
        ({"axes": {"method": {"odd": {"loss.gama": 0}}}}, "In odd: Unknown key loss.gama"),
        ({"axes": {"method": {"a/b": {}}}}, "can't be 'a/b'"),
        ({"skip": [{"pairs": ["mny"]}]}, "Did you mean many"),
        ({"skip": [{"pairs": ["few", "many"]}]}, "No run is left"),
        ({"tables": [{"title": "", "scores": ["sim"]}]}, "Did you mean ssim"),
        ({"tables": [{"title": "", "scores": ["ssim"], "across": "method"}]}, "one of: pairs, directions"),
        ({"figures": [{"title": "", "scores": ["ssim"]}]}, "A figure goes across"),
    ],
)
def test_a_faulty_study_is_refused(study_file, tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        plan(load_study(study_file(**changes)), tmp_path)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["mixture"], "neither a file nor one of"),
        (["mixtures", "--only", "gan"], "matches no run"),
        (["mixtures", "--minutes", "0"], "greater than 0"),
    ],
)
def test_a_faulty_command_is_refused(words, message, capsys):
    with pytest.raises(SystemExit):
        reproduce.main([*words, "--dry-run"])
    assert message in capsys.readouterr().err


def test_a_dry_run_adds_up_the_budget_and_writes_nothing(tmp_path, capsys):
    reproduce.main(["mixtures", "--only", "2", "--minutes", "2", "--output", str(tmp_path), "--dry-run"])
    assert "Runs to make: 12. Their budgets add up to 24 min." in capsys.readouterr().out
    assert not any(tmp_path.iterdir())
