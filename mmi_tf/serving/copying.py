"""Copies files between this machine and a bucket."""

import shutil

from pipeline import files


def copy_file(source: str, destination: str) -> None:
    with files.open_to_read(source) as reader, files.open_to_write(destination) as writer:
        shutil.copyfileobj(reader, writer)
