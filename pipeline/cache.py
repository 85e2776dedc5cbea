"""Where results that can be made again are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("MMI_TF_CACHE") or "~/.cache/mmi-tf").expanduser()
