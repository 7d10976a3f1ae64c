#!/bin/sh
# Installs the test runners that these tests start, below test/runners/node_modules. What is there already stays.
# Several checkouts can share that folder through a link.
set -eu
cd "$(dirname "$0")"
PROGRAMS="go-nocgo=1.26.3 pytest pytest-cov pytest-xdist just"

if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
  cp package-lock.json node_modules/.installed
fi

if [ "$(cat node_modules/.programs/.installed 2>/dev/null)" = "$PROGRAMS" ]; then exit 0; fi
if ! command -v micromamba >/dev/null; then
  echo "These tests need Go, pytest and just. Install micromamba, which fetches them." >&2
  exit 2
fi
rm -rf node_modules/.programs
micromamba create -q -y -p "$PWD/node_modules/.programs" -c conda-forge $PROGRAMS
# Go compiles its own library at the first test, which takes longer than all the tests.
CGO_ENABLED=0 GOCACHE="$PWD/node_modules/.cache/go" node_modules/.programs/bin/go build testing/...
echo "$PROGRAMS" >node_modules/.programs/.installed
