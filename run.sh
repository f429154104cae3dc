#!/usr/bin/env bash
# Installs what is missing and builds. Then:
#   bash run.sh [search options]       searches, and leaves ./optimized_lora.cu
#   bash run.sh test [ctest options]   runs the tests
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$root/build
testing=OFF
if [[ ${1:-} == test ]]; then
  testing=ON
  shift
fi

fail() {
  echo "run.sh: $*" >&2
  exit 1
}

find_cuda() {
  PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin
  command -v nvcc >/dev/null ||
    fail "nvcc is missing. Install the CUDA Toolkit 12 or 13, or set CUDA_HOME to it."
}

install_system_packages() {
  local packages=(g++ cmake ninja-build python3-dev python3-venv libboost-graph-dev
    libboost-program-options-dev libfmt-dev nlohmann-json3-dev libgtest-dev libgmock-dev)
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${packages[*]}"
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}" >/dev/null ||
    echo "run.sh: apt-get could not install them." >&2
}

# Prints the first Python that has PyTorch with CUDA support.
python_with_torch() {
  local python
  for python in python3 "$root/.venv/bin/python"; do
    "$python" 2>/dev/null <<'PYTHON' && return
import importlib.util, pathlib, sys
torch = pathlib.Path(importlib.util.find_spec("torch").origin).parent
(torch / "lib" / "libtorch_cuda.so").stat()
print(sys.executable)
PYTHON
  done
  return 1
}

install_torch() {
  # An extension must be built with the major version of CUDA that PyTorch was built with.
  local release=2.11
  [[ $(nvcc --version) == *"release 12."* ]] && release=2.8
  echo "Installing PyTorch $release into $root/.venv"
  python3 -m venv "$root/.venv"
  "$root/.venv/bin/python" -m pip install --quiet "torch==$release.*" numpy setuptools
}

configure() {
  local python
  python=$(python_with_torch) || echo "No Python has PyTorch with CUDA support."
  [[ -n $python ]] && cmake -S "$root" -B "$build" -G Ninja -DPython3_EXECUTABLE="$python" -DLORA_TESTS=$testing
}

find_cuda
mkdir -p "$build"
if ! configure &>"$build/configure.log"; then
  install_system_packages
  python_with_torch >/dev/null || install_torch
  configure &>"$build/configure.log" || fail "the set-up failed:"$'\n'"$(tail -n 20 "$build/configure.log")"
fi
echo "Building in $build"
cmake --build "$build" --parallel "$(nproc)" &>"$build/build.log" ||
  fail "the build failed:"$'\n'"$(tail -n 40 "$build/build.log")"

if [[ $testing == ON ]]; then
  exec ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
fi
exec "$build/lora-mcts" search --spent "${SECONDS}s" "$@"
