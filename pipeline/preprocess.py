"""Turns data into TFRecords. Any other flag, such as --runner, goes to Beam."""

import argparse
from collections.abc import Sequence

from pipeline.config import DataConfig
from pipeline.errors import exit_on_user_error
from pipeline.settings import add_config_arguments, read_settings, validate


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m pipeline.preprocess", description=__doc__, allow_abbrev=False
    )
    add_config_arguments(parser)
    parser.add_argument("--output", metavar="RECORDS", help="a local or gs:// folder (default: the cache)")
    parser.add_argument("--dry-run", action="store_true", help="say what would be read, and write nothing")
    arguments, beam_args = parser.parse_known_args(argv)
    with exit_on_user_error():
        settings = read_settings(arguments.config, arguments.data, arguments.overrides)
        config = validate(DataConfig, settings.get("data") or {}, ["data"])

        from pipeline.prepare import describe, make_records, prepare

        if beam_args:  # checked here too, because a dry run or existing records start no job
            from pipeline.job.launch import make_options

            make_options(beam_args, arguments.output or "")
        if arguments.dry_run:
            print(describe(config))
        elif any(flag.lower() in ("--dry_run", "--dry_run=true") for flag in beam_args):
            print(f"Built the job that would write {make_records(config, arguments.output, beam_args)}.")
        else:
            prepare(config, arguments.output, beam_args)


if __name__ == "__main__":
    main()
