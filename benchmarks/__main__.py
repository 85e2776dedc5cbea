"""Runs the benchmarks, each in a process of its own. The machine should be otherwise idle."""

import argparse
import subprocess
import sys

NAMES = (
    "training_step",
    "learning",
    "input_wait",
    "start_up",
    "inference",
    "evaluation",
    "preprocessing",
    "export",
    "sources",
    "metrics",
    "stages",
)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", metavar="NAME", nargs="*", help=f"by default all of: {', '.join(NAMES)}")
    names = parser.parse_args(argv).names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark '{unknown[0]}'. Choose from: {', '.join(NAMES)}")
    failed = []
    for name in names:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
