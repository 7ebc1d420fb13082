#!/usr/bin/env bash
# Builds, for any x86-64 Linux and without CUDA, a manylinux wheel and a static program.
#
# Usage: scripts/portable.sh [OUT [WORK]]    by default dist/ and build-portable/
#
# It needs micromamba, for conda-forge's compiler that targets glibc 2.17.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
out=$(realpath -m "${1:-$root/dist}")
work=$(realpath -m "${2:-$root/build-portable}")
tools=$work/tools
if ! command -v micromamba >/dev/null; then
  echo "portable.sh: micromamba was not found" >&2
  exit 2
fi

"$root/scripts/setup.sh"
"$root/scripts/python-env.sh" "$work/venv" <(printf '%s\n' auditwheel patchelf scikit-build-core)
# Later builds of libjpeg-turbo have no static library.
[[ -f $tools/lib/libjpeg.a ]] ||
  micromamba create --quiet --yes --prefix "$tools" --override-channels --channel conda-forge \
    gxx_linux-64=12 sysroot_linux-64=2.17 cli11 fmt=9 spdlog nlohmann_json=3.11 \
    zlib libpng libjpeg-turbo=2.1.3 pcre2-static >/dev/null

# These are only headers, and are the system's. The rest of /usr/include must stay out of sight.
mkdir -p "$work/include" "$out"
ln -sfn -t "$work/include" /usr/include/{hwy,protozero,toml++}

export PATH=$work/venv/bin:$PATH CXX=$tools/bin/x86_64-conda-linux-gnu-g++
export CXXFLAGS=-DO_TMPFILE=020200000 # glibc 2.17 does not name it.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# With every library inside, auditwheel leaves the program as it is, and not behind a Python script.
runtime="-static-libstdc++ -static-libgcc"
options=(
  -DTENSOREVAL_CUDA=OFF -DCMAKE_PREFIX_PATH="$tools"
  -DZLIB_LIBRARY="$tools/lib/libz.a" -DPNG_LIBRARY="$tools/lib/libpng.a"
  -DJPEG_LIBRARY="$tools/lib/libjpeg.a" -DTENSOREVAL_PCRE2_LIBRARY="$tools/lib/libpcre2-8.a"
  -DTENSOREVAL_{HIGHWAY,PROTOZERO,TOML}_INCLUDE="$work/include"
  -DTENSOREVAL_HDF5_INCLUDE=/usr/include/hdf5/serial
  -DTENSOREVAL_HDF5_LIBRARY=/usr/lib/x86_64-linux-gnu/libhdf5_serial.so
  -DCMAKE_{EXE,MODULE}_LINKER_FLAGS="$runtime"
)

rm -rf "$work/wheel"
pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation \
  --wheel-dir "$work/wheel" --config-settings build-dir="$work/build" \
  --config-settings cmake.args="$(IFS=';' && echo "${options[*]}")" "$root"
auditwheel repair --plat manylinux2014_x86_64 --wheel-dir "$out" "$work"/wheel/*.whl

# The same objects, linked again. std::thread refers to libpthread weakly, hence all of it.
cmake "$work/build" --log-level=WARNING \
  -DCMAKE_EXE_LINKER_FLAGS="-static -s -Wl,--whole-archive -lpthread -Wl,--no-whole-archive"
cmake --build "$work/build" --target tensoreval_cli
cp "$work/build/bin/tensoreval" "$out/tensoreval"
