"""`mmi-tf COMMAND ...` is `python -m mmi_tf.COMMAND ...`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

COMMANDS = {
    "train": "mmi_tf.train",
    "translate": "mmi_tf.translate",
    "evaluate": "mmi_tf.evaluate",
    "export": "mmi_tf.export",
    "compare": "mmi_tf.compare",
    "reproduce": "mmi_tf.reproduce",
    "preprocess": "pipeline.preprocess",
}


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="mmi-tf", description="Translate among many domains with MMI-ALI.")
    parser.add_argument("command", choices=COMMANDS, help="add --help after it for its options")
    command = parser.parse_args(words[:1]).command
    importlib.import_module(COMMANDS[command]).main(words[1:])


if __name__ == "__main__":
    main()
