#!/usr/bin/env bash
# Installs what is missing and builds. Then:
#   bash run.sh [search options]       searches, and leaves ./optimized_lora.cu
#   bash run.sh test [ctest options]   runs the tests
#   bash run.sh bundle                 packs the project for a host with no network
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$root/build
job=search
if [[ ${1:-} == test || ${1:-} == bundle ]]; then
  job=$1
  shift
fi

# Only the search itself is given the key, and it passes it to none of its children.
export -n OPENAI_API_KEY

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
    libboost-program-options-dev libfmt-dev nlohmann-json3-dev libcurl4-openssl-dev libgtest-dev
    libgmock-dev)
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
  local python testing=OFF
  [[ $job == test ]] && testing=ON
  python=$(python_with_torch) || echo "No Python has PyTorch with CUDA support."
  [[ -n $python ]] && cmake -S "$root" -B "$build" -G Ninja -DPython3_EXECUTABLE="$python" -DLORA_TESTS=$testing
}

find_cuda
mkdir -p "$build" && [[ -w $build ]] || fail "cannot write $build"
[[ ! -d $root/third_party ]] || PATH=$PATH:$root/third_party/bin
if ! configure &>"$build/configure.log"; then
  # A bundle has its libraries, and its host has nowhere to get others.
  if [[ ! -d $root/third_party ]]; then
    install_system_packages
    python_with_torch >/dev/null || install_torch
  fi
  configure &>"$build/configure.log" || fail "the set-up failed:"$'\n'"$(tail -n 20 "$build/configure.log")"
fi

if [[ $job == bundle ]]; then
  cmake --build "$build" --target bundle
  echo "Wrote $build/lora-mcts-bundle.tar.gz. Unpack it on the host, and run its run.sh."
  exit
fi

echo "Building in $build"
cmake --build "$build" --parallel "$(nproc)" &>"$build/build.log" ||
  fail "the build failed:"$'\n'"$(tail -n 40 "$build/build.log")"

if [[ $job == test ]]; then
  exec ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
fi
[[ " $*" == *" --summary"* ]] || set -- --summary output.md "$@"
export OPENAI_API_KEY
exec "$build/lora-mcts" search --spent "${SECONDS}s" "$@"
