# shellcheck shell=bash disable=SC2154  # gpu-check.sh sets the variables.
# The benchmarks of gpu-check.sh. A target that is missed is shown, and fails nothing.

# The simulation's times say nothing about a GPU, so its tables keep only their names.
show_table() {
  if $simulated; then
    sed -E 's/: (met|MISSED)//g; :blank
      s/[0-9](-*\.[-0-9])/-\1/; s/(-\.-*)[0-9]/\1-/; t blank'
  else
    cat
  fi
}

time_pytorch() {
  local -a size=()
  if $simulated; then size=(--small); fi
  if python3 -c "import torch; assert ${#size[@]} or torch.cuda.is_available()" 2>/dev/null; then
    python3 "$root/scripts/gpu/torch_baseline.py" "${size[@]}"
  else
    echo "skipped PyTorch: python3 has none that can use the GPU" >&2
  fi
}

benchmark_kernels() {
  local job=time
  if $simulated; then job=time-small; fi
  printf '\nTensors on the GPU, timed with CUDA events (medians)\n'
  "$bin/check" "$job" >"$work/kernels.tsv" || return
  time_pytorch >"$work/torch.tsv" || return
  awk -F '\t' '
    function target(name, value, least) {
      return sprintf("  %s: %s", name, value >= least ? "met" : "MISSED")
    }
    BEGIN {
      row = "%-24s %9s %9s %8s %11s %9s%s\n"
      printf row, "work", "ms", "GB/s", "of copy", "PyTorch ms", "speed-up", "  targets"
      faster["diff f32"] = 5; faster["ssim u8"] = faster["ssim f32"] = faster["kl f32"] = 3
    }
    FILENAME ~ /torch.tsv$/ { torch[$1] = $2; next }
    {
      rate = $2 / $3 / 1e6
      if ($1 == "copy") copy = rate
      targets = $1 ~ /^(diff f32|top5 f32|psnr u8|psnr f32)$/ ? target("80% of copy", rate / copy, 0.8) : ""
      peer = gain = "-"
      if ($1 in torch) {
        peer = sprintf("%.3f", torch[$1]); gain = sprintf("%.1fx", torch[$1] / $3)
        if ($1 in faster) targets = targets target(faster[$1] "x PyTorch", torch[$1] / $3, faster[$1])
      }
      printf row, $1, sprintf("%.3f", $3), sprintf("%.1f", rate), sprintf("%.1f%%", 100 * rate / copy),
             peer, gain, targets
    }' "$work/torch.tsv" "$work/kernels.tsv" | show_table
}

# Prints the seconds that the quickest of three runs took.
best_seconds() {
  local began best=0 took
  for _ in 1 2 3; do
    began=${EPOCHREALTIME/./}
    "$@" >/dev/null || return
    took=$((${EPOCHREALTIME/./} - began))
    if ((best == 0 || took < best)); then best=$took; fi
  done
  printf '%d.%06d' $((best / 1000000)) $((best % 1000000))
}

# Usage: time_run NAME COMMAND FILE FILE [OPTION...]. Prints a line of name, bytes and three times.
time_run() {
  local name=$1 floor cpu cuda
  shift
  floor=$(best_seconds "$bin/read_floor" "$(nproc)" "$2" "$3") &&
    cpu=$(best_seconds "$bin/tensoreval" "$@" --device cpu) &&
    cuda=$(best_seconds "$bin/tensoreval" "$@" --device cuda) &&
    printf '%s\t%s\t%s\t%s\t%s\n' "$name" $(($(stat -c %s "$2") + $(stat -c %s "$3"))) "$floor" "$cpu" "$cuda"
}

# Two files of independent noise.
fill_pair() {
  "$bin/tensoreval" fill a.npy -q --shape "$1" --dtype "$2" --pattern uniform --seed 1 >/dev/null &&
    "$bin/tensoreval" fill b.npy -q --shape "$1" --dtype "$2" --pattern uniform --seed 2 >/dev/null
}

time_runs() {
  local rows=250000 logits=2048 images=256,1,1080,1920
  if $simulated; then rows=250 logits=2 images=2,1,108,192; fi
  cd "$work" &&
    fill_pair 1 f32 && time_run start-up diff a.npy b.npy --atol 2 &&
    fill_pair "$rows,1000" f32 && time_run "diff f32" diff a.npy b.npy --atol 2 &&
    "$bin/tensoreval" fill b.npy -q --shape "$rows" --dtype i64 --value 7 >/dev/null &&
    time_run "top5 f32" top5 a.npy b.npy --no-files &&
    fill_pair "$logits,50257" f32 && time_run "diff --logits" diff a.npy b.npy --atol 2 --logits &&
    fill_pair "$images" u8 && time_run "psnr u8" psnr a.npy b.npy &&
    time_run "psnr --ssim" psnr a.npy b.npy --ssim
}

benchmark_files() {
  local pinned
  printf '\nWhole runs from the page cache, on %d cores (best of three)\n' "$(nproc)"
  pinned=$(awk -F '\t' '$1 ~ /^pinned/ { print $2 / $3 * 1000 }' "$work/kernels.tsv")
  [[ -n $pinned ]] && (time_runs) >"$work/runs.tsv" || return
  awk -F '\t' -v pinned="$pinned" '
    BEGIN {
      printf "%-16s %9s %9s %9s %9s %9s\n", "work", "floor s", "CPU s", "CUDA s", "CPU/CUDA", "of bound"
    }
    {
      printf "%-16s %9.3f %9.3f %9.3f %8.2fx", $1, $3, $4, $5, $4 / $5
      if (NR == 1) start = $5
      bound = $2 / pinned > $3 ? $2 / pinned : $3
      if ($5 > start) printf " %8.1f%%", 100 * bound / ($5 - start)
      print ""
    }' "$work/runs.tsv" | show_table
  echo '"of bound" sets CUDA, less its start-up, against the slower of the floor and the pinned copy.'
  echo "The target there is 80%. Work whose CPU/CUDA is over 1 is work for --device auto to move."
}
