#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer, AddressSanitizer and UBSan. Needs clang and libclang-rt-dev.
#
# Usage: scripts/fuzz.sh [SECONDS [TARGET[:SECONDS]...]]
#
# By default, every target runs for 300 CPU-seconds. A target may have a time of its own:
# `scripts/fuzz.sh 120 text:300 npy png` gives text 300 seconds, and the others 120.
#
# FUZZ_JOBS targets run at once (default: one per core). Corpora, logs and the crashing inputs stay
# in build/fuzz/work. After fixing a crash, add its input to tests/fuzz/regressions.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."

seconds=${1:-300}
jobs=${FUZZ_JOBS:-$(nproc)}
folder=build/fuzz
fuzzer=$folder/tests/tensoreval_fuzz

build() {
  cmake -S . -B $folder -G Ninja -DCMAKE_CXX_COMPILER="${FUZZ_CXX:-clang++}" -DCMAKE_BUILD_TYPE=Fuzz \
    -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link" \
    -DTENSOREVAL_SANITIZE=address,undefined -DTENSOREVAL_CUDA=OFF >/dev/null
  cmake --build $folder --target tensoreval_fuzz --parallel "$jobs"
}

# Prints one line, and fails if the fuzzer found a fault. On a busy machine it runs again, until it
# has had its CPU time.
fuzz() {
  local name=${1%%:*} seconds=${1#*:}
  local work=$folder/work/$name used=0 user system longest=4096 TIMEFORMAT='%0U %0S'
  [[ $name != hdf5 ]] || longest=16384
  mkdir -p "$work"
  : >"$work.log"
  while ((used < seconds)); do
    if ! { time TENSOREVAL_FUZZ_TARGET=$name TENSOREVAL_FUZZ_CORPUS=$work $fuzzer "$work" \
      -max_total_time=$((seconds - used + 2)) -max_len=$longest -timeout=30 -print_funcs=0 \
      -rss_limit_mb=2048 -artifact_prefix="$work-" >>"$work.log" 2>&1; } 2>"$work.time"; then
      printf '%-12s BROKE: see %s\n' "$name" "$work.log"
      return 1
    fi
    read -r user system <"$work.time"
    used=$((used + user + system))
  done
  printf '%-12s %d runs in %d CPU-seconds\n' "$name" \
    "$(awk '/^Done/ {runs += $2} END {print runs}' "$work.log")" "$used"
}

build
targets=("${@:2}")
if [ ${#targets[@]} -eq 0 ]; then
  mapfile -t targets < <($fuzzer)
fi
for i in "${!targets[@]}"; do
  [[ ${targets[i]} == *:* ]] || targets[i]+=:$seconds
  if [[ ! ${targets[i]} =~ ^[a-z0-9]+:[1-9][0-9]*$ ]]; then
    echo "fuzz.sh: '${targets[i]}' is not TARGET:SECONDS" >&2
    exit 2
  fi
done
export -f fuzz
export folder fuzzer
# shellcheck disable=SC2016 # $1 is for the inner shell.
printf '%s\n' "${targets[@]}" | xargs -P "$jobs" -n 1 bash -c 'fuzz "$1"' fuzz
