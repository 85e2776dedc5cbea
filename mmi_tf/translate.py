"""Translate pictures, tables or sentences with a trained run. With --runner, other flags go to Beam."""

import argparse
from collections.abc import Sequence

from mmi_tf.hardware import INFERENCE_PRECISIONS
from pipeline.errors import exit_on_user_error


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    arguments, beam_args = parser.parse_known_args(argv)
    if arguments.runner:
        beam_args.append(f"--runner={arguments.runner}")
    elif beam_args:
        parser.error(f"unrecognized arguments: {' '.join(beam_args)}")
    if arguments.samples is not None and arguments.samples < 1:
        parser.error("--samples must be at least 1")
    if arguments.seed is not None and (arguments.seed < 0 or arguments.samples is None):
        parser.error("--seed goes with --samples, and can't be negative")
    from mmi_tf.run_folder import RunFolder
    from mmi_tf.translation.command import translate_files
    from mmi_tf.translation.request import make_request

    with exit_on_user_error():
        run = RunFolder(arguments.run)
        request = make_request(
            run,
            arguments.sources,
            arguments.target,
            arguments.samples,
            arguments.seed or 0,
            arguments.records,
            arguments.skip_existing,
            arguments.precision,
        )
        translate_files(run, request, arguments.input, arguments.output, arguments.overwrite, beam_args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mmi-tf translate", description=__doc__, allow_abbrev=False)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument(
        "--from",
        dest="sources",
        metavar="A[,B...]",
        required=True,
        help="the source domain, or several to fuse",
    )
    parser.add_argument(
        "--to",
        dest="target",
        metavar="B",
        required=True,
        help="the target domain, or `latent` for the embedding",
    )
    parser.add_argument(
        "--input",
        metavar="FILE_OR_DIR",
        action="extend",
        nargs="+",
        required=True,
        help="one for each source, or a folder that holds them under the domains' names",
    )
    parser.add_argument("--output", metavar="FILE_OR_DIR", required=True, help="local or gs://")
    parser.add_argument("--samples", metavar="N", type=int, help="write N varied outputs for each input")
    parser.add_argument("--seed", metavar="S", type=int, help="decides the samples (default: 0)")
    parser.add_argument(
        "--records", help="the run's records, if they have moved; only a text target needs them"
    )
    parser.add_argument(
        "--precision",
        choices=INFERENCE_PRECISIONS,
        default="float32",
        help="auto is bfloat16 where the hardware has it: faster and less exact (default: float32)",
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument(
        "--overwrite", action="store_true", help="replace existing outputs, but never an input"
    )
    existing.add_argument(
        "--skip-existing", action="store_true", help="keep existing outputs and make the rest"
    )
    parser.add_argument("--runner", help="run as a Beam job, on DirectRunner, DaskRunner or DataflowRunner")
    return parser


if __name__ == "__main__":
    main()
