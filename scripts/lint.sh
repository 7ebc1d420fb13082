#!/usr/bin/env bash
# Checks the format and lints all code: clang-format, clang-tidy, shellcheck, ruff and mypy.
#
# Usage: scripts/lint.sh [--no-tidy]
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh git clang-format clang-tidy libclang-rt-dev shellcheck
# Links are left out, since their targets are listed.
tracked() {
  git ls-files -z --cached --others --exclude-standard -- "$@" |
    while IFS= read -r -d '' file; do [[ -L $file ]] || printf '%s\0' "$file"; done
}

tracked '*.h' '*.cpp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
tracked '*.sh' .ci/run | xargs -0 shellcheck

venv=build-lint/venv
scripts/python-env.sh "$venv" scripts/lint-requirements.txt
mapfile -d '' python_files < <(tracked '*.py' scripts/bench)
"$venv/bin/ruff" check --quiet "${python_files[@]}"
"$venv/bin/ruff" format --quiet --diff "${python_files[@]}"
mapfile -d '' typed_files < <(tracked '*.py' scripts/bench ':!tests/python')
"$venv/bin/mypy" --no-error-summary "${typed_files[@]}"
[[ ${1:-} != --no-tidy ]] || exit 0

# CUDA is off so that the .cu files are listed only as the simulation's C++, which clang-tidy can
# parse. To save time, the unity build makes each module one file, and HWY_COMPILE_ONLY_STATIC
# checks each CPU kernel for one instruction set. The largest files start first.
cmake --preset release -B build-lint -DTENSOREVAL_CUDA=OFF -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
  --log-level=WARNING >/dev/null
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build-lint/compile_commands.json | sort -u |
  xargs -d '\n' ls -S | xargs -d '\n' -n 1 -P "$(nproc)" \
  clang-tidy -p build-lint --quiet --extra-arg-before=-std=c++17 \
  --extra-arg=-Wno-unknown-warning-option \
  --extra-arg=-fno-caret-diagnostics --extra-arg=-DHWY_COMPILE_ONLY_STATIC
