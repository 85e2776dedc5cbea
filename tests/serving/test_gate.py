import pytest

from mmi_tf.config import load_config
from mmi_tf.serving.gate import judge
from mmi_tf.serving.gate_config import GateConfig
from pipeline.errors import UserError


def scores(**directions):
    return {"directions": {name: {"symptoms": [], **each} for name, each in directions.items()}}


def failures(metrics, served=None, **gate):
    return [check.sentence for check in judge(GateConfig(**gate), metrics, served) if not check.passed]


OURS = scores(a_to_b={"ssim": 0.9, "fid": 10.0}, b_to_a={"ssim": 0.7, "fid": 30.0})


def test_a_threshold_is_a_floor_or_a_ceiling_as_its_metric_needs():
    assert failures(OURS, thresholds={"ssim": 0.75, "fid": 20}) == []
    assert failures(OURS, thresholds={"ssim": 0.85, "fid": 15}) == [
        "mean ssim is 0.8 and must be at least 0.85",
        "mean fid is 20 and must be at most 15",
    ]


def test_every_direction_catches_what_the_mean_hides():
    assert failures(OURS, thresholds={"ssim": 0.75}, every_direction=True) == [
        "b_to_a ssim is 0.7 and must be at least 0.75"
    ]


def test_what_was_not_scored_does_not_pass():
    assert failures(OURS, thresholds={"r2": 0}) == ["r2 was not scored in any direction"]
    assert failures(OURS, OURS, no_worse_than_served="r2") == ["r2 was not scored for the served version"]
    broken = scores(a_to_b={"ssim": 0.9}, b_to_a={"symptoms": ["not_finite"]})
    assert failures(broken, thresholds={"ssim": 0.5}) == ["b_to_a gives values that are not finite"]
    assert "ssim was not scored for b_to_a" in failures(broken, OURS, no_worse_than_served="ssim")


def test_the_served_version_is_matched_within_the_tolerance_on_its_own_directions():
    served = scores(a_to_b={"ssim": 0.92, "fid": 9.0})
    assert failures(OURS, served, no_worse_than_served="ssim,fid", tolerance=0.05) == [
        "mean fid is 10 against the served version's 9"
    ]
    assert failures(OURS, OURS, no_worse_than_served=["ssim", "fid"]) == []
    assert failures(OURS, None, no_worse_than_served=["ssim"]) == []


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("gate.thresholds.SSIM=0.5", "Did you mean ssim"),
        ("gate.no_worse_than_served=[fdi]", "Did you mean fid"),
        ("gate.no_worse_than_served=true", "name the metrics"),
    ],
)
def test_a_wrong_metric_is_refused(override, message):
    with pytest.raises(UserError, match=message):
        load_config(None, overrides=[override])
