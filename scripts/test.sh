#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to CMake's configure step.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
cmake --preset release "$@"
cmake --build --preset release --parallel "$(nproc)"
ctest --preset release --parallel "$(nproc)"
