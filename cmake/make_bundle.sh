#!/usr/bin/env bash
# Usage, from the checkout: make_bundle.sh ARCHIVE BOOST FMT NLOHMANN PROGRAM_OPTIONS
set -euo pipefail

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/lora-mcts
mkdir -p "$root"/third_party/{bin,include,licences}

git ls-files -z | xargs -0 cp --parents -t "$root"
ln -s "$2" "$3" "$4" "$root/third_party/include"
ln -s "$5" "$root/third_party/libboost_program_options.a"
# PyTorch's `load` needs it too. The system's is a program; one from pip may be only a launcher.
ln -s "$(PATH=/usr/bin:$PATH command -v ninja)" "$root/third_party/bin/ninja"
for notice in /usr/share/doc/{libboost[0-9]*-dev,libfmt-dev,nlohmann-json3-dev,ninja-build}/copyright; do
  [[ ! -f $notice ]] || cp "$notice" "$root/third_party/licences/$(basename "$(dirname "$notice")")"
done

tar --create --gzip --dereference --owner=0 --group=0 --file "$1" -C "$stage" lora-mcts
