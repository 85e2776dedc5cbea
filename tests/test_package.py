import inspect

import mmi_tf


def test_the_public_functions_can_be_inspected():
    assert "run_dir" in inspect.signature(mmi_tf.train_run).parameters
    assert list(inspect.signature(mmi_tf.load).parameters) == ["run_dir", "precision"]
