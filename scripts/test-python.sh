#!/usr/bin/env bash
# Runs the Python tests against a finished build, and installs the packages that they need.
#
# Usage: scripts/test-python.sh numpy|frameworks [BUILD [PYTEST ARGUMENT...]]
#
# `frameworks` are the tests with PyTorch and ONNX Runtime. TENSOREVAL_PYTHON names a Python that
# has the packages already.
set -euo pipefail

group=${1:-}
build=$(realpath -m "${2:-$(dirname "$0")/../build}")
cd "$(dirname "$0")/.."
tests=tests/python
needs=("$tests/requirements.txt")
case $group in
  numpy) chosen=("$tests" --ignore "$tests/frameworks") ;;
  frameworks)
    chosen=("$tests/frameworks")
    needs+=("$tests/frameworks/requirements.txt" torch)
    ;;
  *) echo "Usage: scripts/test-python.sh numpy|frameworks [BUILD [PYTEST ARGUMENT...]]" >&2 && exit 2 ;;
esac

python=${TENSOREVAL_PYTHON:-$build/env-$group/bin/python}
[[ -n ${TENSOREVAL_PYTHON:-} ]] || scripts/python-env.sh "$build/env-$group" "${needs[@]}"
PATH=$build/bin:$PATH PYTHONPATH=$build/python "$python" -m pytest -q "${chosen[@]}" "${@:3}"
