# shellcheck shell=bash disable=SC2154  # gpu-check.sh sets the variables.
# Builds, packs and finds the programs of gpu-check.sh. Each way leaves them in $bin.

# The unit tests that run something on a GPU.
gpu_test_areas=(cuda kernels)

build_programs() {
  local kind=gpu tests=gpu_unit area
  local -a targets=(test_cli_cuda bench_read_floor)
  if $simulated; then kind=simulated tests=test_unit; fi
  for area in "${gpu_test_areas[@]}"; do targets+=("${tests}_$area"); done

  [[ -f $build/CMakeCache.txt ]] || cmake -S "$root" -B "$build" >&2 ||
    die "CMake failed; scripts/test.sh installs what the build needs"
  $simulated || grep -q '^TENSOREVAL_WORKING_NVCC' "$build/CMakeCache.txt" ||
    die "$build has no CUDA; put nvcc on the PATH and configure it with -DTENSOREVAL_CUDA=ON"
  cmake --build "$build" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" \
    --target "${targets[@]}" "${kind}_check" >&2 || die "the build failed"

  bin=$work/bin
  mkdir "$bin"
  ln -s "$build/tests/${kind}_check" "$bin/check"
  ln -s "$build/tests/test_cli_cuda" "$bin/cli_cuda"
  ln -s "$build/bench/read_floor" "$bin/read_floor"
  for area in "${gpu_test_areas[@]}"; do ln -s "$build/tests/${tests}_$area" "$bin/unit_$area"; done
  if $simulated; then
    ln -s "$build/tests/simulated_tensoreval" "$bin/tensoreval"
  else
    ln -s "$build/bin/tensoreval" "$bin/tensoreval"
  fi
}

pack_programs() {
  local top=$work/tensoreval-gpu-check limit=60000000 bytes
  mkdir -p "$top"/{scripts,packed/lib}
  cp -r "$root/scripts/gpu-check.sh" "$root/scripts/gpu" "$top/scripts"
  cp -r "$root/data-samples" "$top"
  cp -rL "$bin" "$top/packed"
  strip "$top"/packed/bin/*
  # All but the C library, which belongs with the host's loader.
  ldd "$top"/packed/bin/* | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread)\.so/ { print $3 }' |
    sort -u | xargs cp -L -t "$top/packed/lib"
  tar -C "$work" -czf "$work/archive" "${top##*/}"
  bytes=$(stat -c %s "$work/archive")
  ((bytes < limit)) || die "the archive would take $bytes bytes; pack a release build"
  mv "$work/archive" "$archive"
  printf 'Wrote %s (%d MB). On the GPU host:\n  tar xf %s && %s/scripts/gpu-check.sh\n' \
    "$archive" $((bytes / 1000000)) "${archive##*/}" "${top##*/}"
}

# A packed library is used only where the host has none, or one that is too old: the host's own are
# sure to suit its C library.
use_packed_programs() {
  local library wanting
  if $simulated; then die "the archive does not hold the simulation"; fi
  bin=$root/packed/bin
  mkdir "$work/lib"
  export LD_LIBRARY_PATH=$work/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  for _ in programs their-libraries; do
    wanting=$(ldd "$bin"/* 2>&1 | grep 'not found' || true)
    for library in "$root"/packed/lib/*; do
      if [[ $wanting == *"${library##*/}"* ]]; then ln -sf "$library" "$work/lib"; fi
    done
  done
}

# PyTorch's wheels bring a cuDNN that the loader does not know of.
find_cudnn() {
  local folder
  if folder=$(python3 -c 'import nvidia.cudnn as c; print(c.__path__[0] + "/lib")' 2>/dev/null); then
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
  fi
}
