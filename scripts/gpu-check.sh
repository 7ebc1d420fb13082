#!/usr/bin/env bash
# Checks the CUDA back end against the CPU on this machine's GPU, then benchmarks it.
set -euo pipefail
export LC_ALL=C

usage() {
  cat <<'END'
Usage: scripts/gpu-check.sh [--no-bench] [--simulated] [--build DIR] [--pack ARCHIVE.tar.gz]

  --no-bench   Only check.
  --simulated  Rehearse on the CPU simulation of CUDA. That tests this script, and shows no times.
  --build DIR  The CMake build folder; by default build/.
  --pack FILE  Only build, and write an archive whose scripts/gpu-check.sh runs on a GPU host
               that has no compiler and no network.

CUDA_VISIBLE_DEVICES chooses the GPU. The benchmarks need 8 GiB on it, and 4 GiB in TMPDIR.
Exit status: 0 when every check held, 1 when one failed, 2 when they could not be run.
END
}

die() {
  echo "gpu-check.sh: $*" >&2
  exit 2
}

root=$(cd "$(dirname "$0")/.." && pwd)
build=$root/build
archive=
simulated=false
bench=true
while (($#)); do
  case $1 in
    --no-bench) bench=false ;;
    --simulated) simulated=true ;;
    --build) build=$(realpath -m "${2:?--build needs a folder}") && shift ;;
    --pack) archive=$(realpath -m "${2:?--pack needs a file name}") && shift ;;
    -h | --help) usage && exit 0 ;;
    *) usage >&2 && exit 2 ;;
  esac
  shift
done
if $simulated && [[ -n $archive ]]; then die "the simulation is never packed"; fi

PATH=$PATH:/usr/local/cuda/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failures=0

# shellcheck source=scripts/gpu/programs.sh
source "$root/scripts/gpu/programs.sh"
# shellcheck source=scripts/gpu/benchmarks.sh
source "$root/scripts/gpu/benchmarks.sh"

# Usage: check NAME COMMAND...
check() {
  local name=$1
  shift
  printf '%-52s' "$name"
  if "$@" >"$work/log" 2>&1; then
    echo ok
  else
    echo FAIL
    tail -n 40 "$work/log" | sed 's/^/    /'
    failures=$((failures + 1))
  fi
}

check_under_sanitizer() {
  if $simulated || ! command -v compute-sanitizer >/dev/null; then
    printf '%-52s%s\n' compute-sanitizer "skipped: it needs a GPU and the CUDA toolkit"
    return
  fi
  for tool in memcheck racecheck synccheck; do
    check "compute-sanitizer --tool $tool" \
      compute-sanitizer --tool "$tool" --error-exitcode 1 "$bin/unit_cuda"
  done
}

if [[ -n $archive ]]; then
  build_programs
  pack_programs
  exit 0
elif [[ -d $root/packed ]]; then
  use_packed_programs
else
  $simulated || compgen -G '/dev/nvidia[0-9]*' >/dev/null || [[ -e /dev/dxg ]] ||
    die "this machine has no NVIDIA GPU, so nothing was checked; see --pack and --simulated"
  build_programs
fi
gpu=$("$bin/check" name 2>&1) || die "nothing was checked: $gpu"
find_cudnn
export TENSOREVAL_SOURCE_DIR=$root TENSOREVAL_CUDA_BINARY=$bin/tensoreval
export TENSOREVAL_BINARY=$bin/tensoreval

printf 'GPU: %s\n\n' "$gpu"
for program in "$bin"/unit_*; do
  check "tests of ${program##*/unit_}, on every back end" "$program"
done
check "whole runs, CUDA against the CPU" "$bin/cli_cuda" '~[default-programs]'
check_under_sanitizer
echo
"$bin/check" losses || failures=$((failures + 1))

if $bench; then
  benchmark_kernels || failures=$((failures + 1))
  benchmark_files || failures=$((failures + 1))
fi

if ((failures > 0)); then
  printf '\nFAIL: %d of the steps above, on %s\n' "$failures" "$gpu"
  exit 1
fi
printf '\nEvery check held, on %s\n' "$gpu"
