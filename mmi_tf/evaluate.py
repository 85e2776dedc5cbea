"""Score a run on held-out data, and write its metrics.json and report.html."""

import argparse
from collections.abc import Sequence

from pipeline.errors import UserError, exit_on_user_error
from pipeline.settings import add_set_argument


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="mmi-tf evaluate", description=__doc__)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--records", help="the run's records, if they have moved")
    add_set_argument(parser, "override a key of the evaluate section")
    arguments = parser.parse_args(argv)
    from mmi_tf import chain
    from mmi_tf.run_folder import RunFolder

    with exit_on_user_error():
        if others := [text for text in arguments.overrides if not text.startswith("evaluate.")]:
            raise UserError(f"Only evaluate.* keys can be set on a trained run, not {others[0]}.")
        run = RunFolder(arguments.run)
        config = run.config_with(arguments.overrides)
        records = run.records(arguments.records)
        with run.locked():
            chain.evaluate(run, records, config.evaluate)


if __name__ == "__main__":
    main()
