"""Publish a run as the next numbered version of a TensorFlow Serving model, if it passes the gate."""

import argparse
from collections.abc import Sequence

from pipeline.errors import UserError, exit_on_user_error
from pipeline.settings import add_set_argument


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="mmi-tf export", description=__doc__)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument(
        "--to", metavar="MODEL_DIR", required=True, help="the folder of versions, local or gs://"
    )
    parser.add_argument("--records", help="the run's records, if they have moved; only a gate needs them")
    add_set_argument(parser, "override a key of the gate, such as gate.thresholds.ssim=0.8, or of evaluate")
    arguments = parser.parse_args(argv)
    from mmi_tf.run_folder import RunFolder
    from mmi_tf.serving.publishing import publish
    from mmi_tf.serving.versions import ModelDir

    with exit_on_user_error():
        if others := [text for text in arguments.overrides if not text.startswith(("gate.", "evaluate."))]:
            raise UserError(f"Only gate.* and evaluate.* keys can be set for an export, not {others[0]}.")
        run = RunFolder(arguments.run)
        config = run.config_with(arguments.overrides)
        print(f"Published {publish(run, ModelDir(arguments.to), config, arguments.records)}")


if __name__ == "__main__":
    main()
