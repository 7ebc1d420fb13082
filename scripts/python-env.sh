#!/usr/bin/env bash
# Makes a Python environment that has these requirements, unless an earlier run left one.
#
# Usage: scripts/python-env.sh FOLDER REQUIREMENTS.txt... [torch]
#
# With `torch` it has PyTorch too. PyPI's brings gigabytes of CUDA, so where micromamba is
# installed, all comes from conda-forge, which has a build for the CPU alone.
set -euo pipefail

folder=$1
shift
packages=()
for wanted in "$@"; do
  if [[ $wanted == torch ]]; then
    packages+=(torch)
  else
    mapfile -t -O "${#packages[@]}" packages < <(grep -v '^#' "$wanted")
  fi
done

record=$folder/installed.txt
[[ ! -f $record || $(<"$record") != "${packages[*]}" ]] || exit 0
echo "Installing in $folder: ${packages[*]}" >&2
if [[ ${packages[-1]} == torch ]] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$(realpath -m "$folder")" --override-channels \
    --channel conda-forge python=3.12 "${packages[@]/#torch/pytorch-cpu}" >/dev/null
else
  "$(dirname "$0")/setup.sh" python3-venv
  python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile "${packages[@]}"
fi
echo "${packages[*]}" >"$record"
