#!/usr/bin/env bash
# Installs by each route into a temporary folder, and runs a diff with the installed program.
# The pip routes also run assert_close and the pytest fixture.
#
# Usage: scripts/checks/install.sh [ROUTE...]
#   Routes: install, tarball, deb, fetch, wheel, pip-git, portable; all of them by default.
#   TENSOREVAL_CUDA=OFF leaves CUDA out, which is much quicker. ccache is used when present.
#
# It checks the last commit, and changes nothing on this system. The pip routes need Python's venv
# module, and download scikit-build-core. `portable` needs micromamba and user namespaces;
# TENSOREVAL_DIST names what scripts/portable.sh has built already.
set -euo pipefail

checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
log=$work/log
dist=${TENSOREVAL_DIST:+$(realpath "$TENSOREVAL_DIST")}

cmake_options=(-DTENSOREVAL_CUDA="${TENSOREVAL_CUDA:-ON}")
export CMAKE_BUILD_TYPE=Release CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache
  export CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1
fi

# check_program COMMAND...: the program must pass equal tensors, and fail unequal ones with exit 1.
check_program() {
  local status=0
  "$@" --version
  "$@" fill golden.npy --shape 2,3 --pattern iota
  printf '1,2,3\n4,5,6\n' >same.csv
  printf '1,2,3\n4,5,7\n' >other.csv
  "$@" diff golden.npy same.csv
  "$@" diff golden.npy other.csv || status=$?
  test "$status" = 1
}

# check_python PYTHON...: assert_close and the fixture must pass equal values, and fail others.
check_python() {
  cat >test_installed.py <<'EOF'
import importlib.resources
import pytest
import tensoreval as te

def test_assert_close():
    te.assert_close([1.0, 2.0], [1.0, 2.0])
    with pytest.raises(AssertionError, match="1 of 2 elements"):
        te.assert_close([1.0, 3.0], [1.0, 2.0])
    assert (importlib.resources.files(te) / "py.typed").is_file()

def test_fixture(golden):
    golden.check({"out": [1.0, 2.0]})
EOF
  rm -rf goldens
  if "$@" -m pytest test_installed.py; then return 1; fi
  "$@" -m pytest test_installed.py --update-goldens
  "$@" -m pytest test_installed.py
}

check_prefix() {
  local prefix=$1
  check_program "$prefix/bin/tensoreval"
  zgrep -q '^\.TH' "$prefix"/share/man/man1/tensoreval.1*
  # shellcheck disable=SC2016 # The inner shell expands it.
  bash -c '. "$0" && complete -p tensoreval' "$prefix/share/bash-completion/completions/tensoreval"
  grep -q '^#compdef tensoreval' "$prefix"/share/zsh/*/_tensoreval
}

# check_consumer FOLDER CMAKE_LINES [OPTION...]: builds and runs a project that links the library.
check_consumer() {
  local folder=$1 lines=$2
  shift 2
  mkdir "$folder"
  cp source/examples/host.cpp "$folder"
  cat >"$folder/CMakeLists.txt" <<EOF
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
$lines
add_executable(consumer host.cpp)
target_link_libraries(consumer PRIVATE tensoreval::tensoreval)
EOF
  cmake -S "$folder" -B "$folder/build" "$@"
  cmake --build "$folder/build" --target consumer
  "$folder/build/consumer"
}

check_prefix_and_library() {
  check_prefix "$1"
  check_consumer "$1-consumer" "find_package(tensoreval 1 REQUIRED)" -DCMAKE_PREFIX_PATH="$work/$1"
}

build_project() {
  cmake -S source -B source/build -DTENSOREVAL_TESTS=OFF "${cmake_options[@]}"
  cmake --build source/build
}

route_install() {
  build_project
  cmake --install source/build --prefix "$work/installed"
  check_prefix_and_library installed
}

route_tarball() {
  build_project
  cpack --config source/build/CPackConfig.cmake -G TGZ
  mkdir unpacked
  tar -xzf source/build/packages/*.tar.gz -C unpacked --strip-components 1
  check_prefix_and_library unpacked
}

route_deb() {
  build_project
  cpack --config source/build/CPackConfig.cmake -G DEB
  dpkg-deb --field source/build/packages/*.deb Depends | grep 'libc6.*libstdc++'
  apt-get install --simulate "$work"/source/build/packages/*.deb
  dpkg-deb --extract source/build/packages/*.deb root
  check_prefix_and_library root/usr
}

route_fetch() {
  check_consumer fetched "include(FetchContent)
FetchContent_Declare(tensoreval GIT_REPOSITORY file://$work/source GIT_TAG $commit)
FetchContent_MakeAvailable(tensoreval)" "${cmake_options[@]}"
}

# pip_in FOLDER ARGUMENT...: runs pip in that virtual environment, which it makes if need be.
pip_in() {
  local folder=$1
  shift
  test -d "$folder" || python3 -m venv "$folder"
  CMAKE_ARGS="${cmake_options[*]}" TMPDIR=$work "$folder/bin/pip" "$@"
}

route_wheel() {
  pip_in wheel-env wheel --no-deps --wheel-dir wheels ./source
  pip_in wheel-env install --no-index wheels/tensoreval-*-py3-none-*.whl
  check_prefix wheel-env
  pip_in wheel-env install pytest
  check_python wheel-env/bin/python
}

route_pip-git() {
  pip_in git-env install "git+file://$work/source@$commit" pytest
  check_prefix git-env
  check_python git-env/bin/python
}

# Runs a command inside the folder $root, which it sees as /.
in_root() {
  unshare --map-root-user --root "$root" --wd /tmp "$@"
}

route_portable() {
  [[ -n $dist ]] || source/scripts/portable.sh "${dist:=$work/dist}"
  local root=$work/minimal python=$work/python
  mkdir -p "$root/tmp"
  cp "$dist/tensoreval" "$root"
  (cd "$root/tmp" && check_program in_root /tensoreval)

  # The oldest glibc and the oldest Python that the wheel claims, and none of the system's files.
  micromamba create --yes --prefix "$python" --override-channels --channel conda-forge \
    python=3.10 pip sysroot_linux-64=2.17
  "$python/bin/pip" install "$dist"/tensoreval-*-py3-none-manylinux*.whl pytest
  # Python brings a zlib and a libgcc, so their presence would prove nothing.
  if objdump -p "$python"/lib/python3.10/site-packages/tensoreval/*.so | grep NEEDED |
    grep -vE ' (lib(c|m|dl|rt|pthread)|ld-linux-x86-64)\.so'; then return 1; fi
  mkdir -p "$root$work" "$root/lib64" "$root/dev"
  cp -L "$python"/*/sysroot/lib64/{ld-linux-x86-64,lib{c,m,dl,rt,pthread,util}}.so.? "$root/lib64"
  touch "$root/dev/null"
  mv "$python" "$root$work"
  cd "$root/tmp"
  check_program in_root "$python/bin/tensoreval"
  check_python in_root "$python/bin/python"
}

routes=("$@")
((${#routes[@]})) || routes=(install tarball deb fetch wheel pip-git portable)
for route in "${routes[@]}"; do
  if ! declare -F "route_$route" >/dev/null; then
    echo "install.sh: '$route' is not a route; the top of the script lists them" >&2
    exit 2
  fi
done

commit=$(git -C "$checkout" rev-parse HEAD)
git clone --quiet --no-checkout "$checkout" "$work/source"
git -C "$work/source" checkout --quiet -B checked "$commit"
cd "$work"

failures=0
for route in "${routes[@]}"; do
  printf '%-10s' "$route"
  # Not as the condition of `if`, where bash would ignore set -e inside the route.
  set +e
  (
    set -ex
    "route_$route"
  ) >"$log" 2>&1
  status=$?
  set -e
  if ((status == 0)); then
    echo "ok"
  else
    echo "FAILED"
    tail -n 40 "$log"
    failures=$((failures + 1))
  fi
done
((failures == 0))
