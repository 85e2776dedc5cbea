#!/usr/bin/env bash
# Builds the sdist, and the wheel from it, then runs the wheel's code outside the checkout.
set -euo pipefail
python=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$python" -m build --quiet --outdir "$scratch/dist" .
cd "$scratch"
"$python" -m pip install --quiet --no-deps --target site dist/*.whl
export PYTHONPATH=$scratch/site MMI_TF_CACHE=$scratch/cache

# An editable install would supply whatever the wheel lacks, so its finder is taken away.
run() {
  "$python" -c '
import sys
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
from mmi_tf.__main__ import main
main()' "$@"
}
run train --config quickstart --set data.limit=100 train.steps=2
run reproduce mixtures --dry-run > /dev/null
test -s runs/quickstart/report.html
test -s runs/quickstart/saved_model/saved_model.pb
