#!/bin/sh
# Installs the oldest supported git and the current one, below node_modules/.gits. What is there already stays.
set -eu
cd "$(dirname "$0")/../.."

install() {
  folder="$PWD/node_modules/.gits/$1"
  if [ -f "$folder/.installed" ]; then return; fi

  if ! command -v micromamba >/dev/null; then
    echo "These tests need other versions of git. Install micromamba, which fetches them." >&2
    exit 2
  fi
  rm -rf "$folder"
  micromamba create -y -q -p "$folder" -c conda-forge "$2"
  touch "$folder/.installed"
}

install oldest git=2.29
install current git
