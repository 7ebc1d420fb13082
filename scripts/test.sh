#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to CMake's configure step.
#
# The tests of other projects' files run when TENSOREVAL_CORPUS names their folder.
set -euo pipefail
# Tests run in the build folder, where a relative path would name something else.
if [[ -n ${TENSOREVAL_CORPUS:-} ]]; then TENSOREVAL_CORPUS=$(realpath -e "$TENSOREVAL_CORPUS"); fi
cd "$(dirname "$0")/.."

scripts/setup.sh
cmake --preset release "$@"
cmake --build --preset release --parallel "$(nproc)"
ctest --preset release --parallel "$(nproc)"
scripts/test-python.sh numpy
