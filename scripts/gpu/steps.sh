# shellcheck shell=bash disable=SC2034,SC2154  # It shares variables with gpu-check.sh.
# The steps of gpu-check.sh.

# Timings come first, so that a run that is cut short has them.
timing_steps=(kernels pytorch files)
check_steps=(tests runs losses sanitizer)
# Without the rebuild they add up to nine minutes, which fits a job of ten.
declare -A default_limit=([kernels]=30 [pytorch]=40 [files]=160 [tests]=60 [runs]=30 [losses]=20
  [sanitizer]=200 [rebuild]=180)

# Sets $steps from --only and --no-bench.
choose_steps() {
  local step
  local -a named known=("${timing_steps[@]}" "${check_steps[@]}")
  IFS=, read -ra named <<<"${only#,}"
  for step in "${named[@]}"; do
    [[ " ${known[*]} " == *" $step "* ]] || die "'$step' is not a step; they are: ${known[*]}"
  done
  $bench || known=("${check_steps[@]}")
  steps=()
  for step in "${known[@]}"; do
    if [[ -z $only || $only, == *",$step,"* ]]; then steps+=("$step"); fi
  done
  ((${#steps[@]} > 0)) || die "--no-bench leaves none of the steps of --only"
}

describe_host() {
  printf '\nGPU: %s, with %d CPU cores, at %s\n' "$gpu" "$(nproc)" "$(date -u '+%F %T UTC')"
  if ! $simulated && command -v nvidia-smi >/dev/null; then
    timeout -k 1 10 nvidia-smi --format=csv \
      --query-gpu=index,name,driver_version,memory.used,memory.total,utilization.gpu 2>&1 || true
  fi
  echo
}

work_size() { if $simulated; then echo small; else echo full; fi; }

# Usage: share_of_limit PARTS. The seconds for each of a step's commands.
share_of_limit() { echo $(((limit + $1 - 1) / $1)); }

step_rebuild() {
  check "rebuild of the kernels" "$limit" "$root/scripts/gpu/rebuild.sh" "$bin"
}

step_kernels() {
  check "kernel timings" "$limit" "$bin/check" time "$(work_size)"
  kernel_log=$log
  kernel_table "$log" | report
}

step_pytorch() {
  if ! python3 -c 'import importlib.util as u; assert u.find_spec("torch")' 2>/dev/null; then
    skip "PyTorch timings" "python3 has no PyTorch"
    return
  fi
  check "PyTorch timings" "$limit" python3 "$root/scripts/gpu/torch_baseline.py" "$(work_size)"
  # An older kernels.log in the folder may be of other kernels, so only this run's is used.
  pytorch_table "${kernel_log:-/dev/null}" "$log" | report
}

step_files() {
  check "timings from files" "$limit" \
    "$root/scripts/gpu/time-files.sh" "$bin" "$work/files" "$(work_size)"
  rm -rf "$work/files"
  file_table "$log" | report
}

step_tests() {
  local area
  for area in "${gpu_test_areas[@]}"; do
    check "unit tests: $area" "$(share_of_limit ${#gpu_test_areas[@]})" \
      "$bin/unit_$area" --durations yes
  done
}

step_runs() {
  check "whole runs, CUDA against the CPU" "$limit" "$bin/cli_cuda" '~[default-programs]'
}

step_losses() {
  check "loss and KL" "$limit" "$bin/check" losses
}

step_sanitizer() {
  local tool reason probe_limit seconds
  if $simulated || ! command -v compute-sanitizer >/dev/null; then
    skip compute-sanitizer "it needs a GPU and the CUDA toolkit"
    return
  fi
  # `check name` has passed alone and runs no kernel, so a failure here is the sanitizer's own.
  probe_limit=$(share_of_limit 8)
  if ! run_limited "$probe_limit" compute-sanitizer --error-exitcode 1 "$bin/check" name; then
    reason=$(sed '1d; s/^=* *//' "$log" | grep -vxF -e '' -e COMPUTE-SANITIZER -e "$gpu" || true)
    reason=${reason%%$'\n'*}
    skip compute-sanitizer "it does not work here: ${reason:-no answer in $probe_limit s}"
    return
  fi
  limit=$((limit > probe_limit ? limit - probe_limit : limit))
  for tool in memcheck synccheck racecheck; do
    # racecheck takes many times as long as the others.
    seconds=$(share_of_limit 8)
    if [[ $tool == racecheck ]]; then seconds=$((6 * seconds)); fi
    check "compute-sanitizer --tool $tool" "$seconds" \
      compute-sanitizer --tool "$tool" --error-exitcode 1 "$bin/unit_cuda" --durations yes
  done
}
