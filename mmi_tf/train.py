"""Preprocess, train, evaluate and export. Stages that are up to date are skipped, so this also resumes."""

import argparse
from collections.abc import Sequence

import yaml

import mmi_tf
from mmi_tf.config import load_config
from pipeline.errors import exit_on_user_error
from pipeline.settings import add_config_arguments


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="mmi-tf train", description=__doc__)
    add_config_arguments(parser)
    parser.add_argument(
        "--run-dir", metavar="RUN", help="where to write; by default runs/<config or data name>"
    )
    parser.add_argument("--dry-run", action="store_true", help="check and show the config; write nothing")
    arguments = parser.parse_args(argv)
    if not (arguments.config or arguments.data or arguments.overrides):
        parser.error("give --config or --data")
    with exit_on_user_error():
        if arguments.dry_run:
            _show(arguments)
        else:
            mmi_tf.train_run(arguments.config, arguments.run_dir, arguments.data, arguments.overrides)


def _show(arguments: argparse.Namespace) -> None:
    config = load_config(arguments.config, arguments.data, arguments.overrides)
    from pipeline.prepare import describe

    data = describe(config.data)
    print("# Keys that are null will be picked from the data.")
    print(yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))
    print("\n".join(f"# {line}" for line in data.splitlines()))


if __name__ == "__main__":
    main()
