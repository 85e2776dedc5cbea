import numpy as np
from sklearn.linear_model import Ridge

import mmi_tf
from mmi_tf import cross_validation
from tests.support import MemoryRecords, make_run, vector_domain

ROWS = 120
PAIRS = np.tile(np.arange(ROWS)[:, None], (1, 4))


def views():
    """`exact` shows the target, `rough` shows it under noise, and `unrelated` is noise."""
    random = np.random.default_rng(0)
    target = random.normal(size=(ROWS, 3))
    arrays = {
        "target": target,
        "exact": target[:, ::-1],
        "rough": (target + random.normal(size=(ROWS, 3))) / 2**0.5,
        "unrelated": random.normal(size=(ROWS, 40)),
    }
    domains = [vector_domain(name, x.shape[1], counts={"train": ROWS}) for name, x in arrays.items()]
    return MemoryRecords(domains, PAIRS, {name: x.astype(np.float32) for name, x in arrays.items()})


def test_left_out_errors_equal_refitting_without_each_pair():
    x, y = np.random.default_rng(0).normal(size=(2, 12, 3))
    features = np.c_[x, np.full(12, np.sqrt(np.square(x).sum() / 12))]
    refitted = [
        y[i]
        - Ridge(2, fit_intercept=False)
        .fit(np.delete(features, i, 0), np.delete(y, i, 0))
        .predict(features[[i]])[0]
        for i in range(12)
    ]
    np.testing.assert_allclose(cross_validation._left_out_errors(x @ x.T, y, np.array([2.0]))[0], refitted)


def test_only_inputs_that_invite_overfitting_get_much_noise():
    noise = cross_validation.noise_by_domain(views(), PAIRS)
    assert noise["exact"] < 0.4 < 1.5 < noise["unrelated"]


def test_fusion_leans_on_the_sources_that_know_the_target(tmp_path):
    records = views()
    run = make_run(tmp_path, records.manifest.domains)
    run.save(source_errors=cross_validation.source_errors(records, PAIRS))
    model = mmi_tf.load(run.path)
    sources = {name: records.arrays[name] for name in ("rough", "exact", "unrelated")}
    alone = {name: model.translate(x, name, "target") for name, x in sources.items()}
    gaps = {name: np.abs(model.fuse(sources, "target") - y).mean() for name, y in alone.items()}
    assert gaps["exact"] < 0.05 * min(gaps["rough"], gaps["unrelated"])
