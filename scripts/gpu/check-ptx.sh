#!/usr/bin/env bash
# Checks what nvcc makes of the CUDA kernels. Needs no GPU.
#
# Usage: scripts/gpu/check-ptx.sh [ARCHITECTURE...]    by default sm_80, sm_89, sm_90 and sm_120
#
# ptx_report.py says what is checked.
set -euo pipefail

root=$(cd "$(dirname "$(realpath "$0")")/../.." && pwd)
PATH=$PATH:/usr/local/cuda/bin
if ! command -v nvcc >/dev/null; then
  echo "check-ptx.sh: nvcc was not found" >&2
  exit 2
fi
architectures=${*:-$(nvcc --list-gpu-code | grep -xE 'sm_(80|89|90|120)')}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

compile() {
  local architecture ptx
  ptx=$work/$(basename "$1").ptx
  nvcc -std=c++20 -fmad=false -arch=compute_75 -I"$root" -I"$root/lib/include" -ptx "$1" -o "$ptx" ||
    return
  for architecture in $architectures; do
    ptxas -v -arch="$architecture" "$ptx" -o /dev/null 2>>"$ptx.log" ||
      { cat "$ptx.log" >&2 && return 1; }
  done
}

export -f compile
export root work architectures
# shellcheck disable=SC2016 # $1 is for the inner shell.
printf '%s\0' "$root"/kernels/cuda/*.cu |
  xargs -0 -n 1 -P "$(nproc)" bash -c 'compile "$1"' compile || exit 2
cat "$work"/*.ptx | c++filt >"$work/all"
cat "$work"/*.log | c++filt >"$work/resources"
python3 "$root/scripts/gpu/ptx_report.py" "$work/all" "$work/resources"
