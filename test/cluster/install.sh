#!/bin/sh
# Installs Temporal's SDK and server for the tests, below test/cluster/node_modules. What is there already stays.
set -eu
cd "$(dirname "$0")"
SERVER_VERSION=1.7.0

if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
  cp package-lock.json node_modules/.installed
fi

if [ -f "node_modules/.server/.installed-$SERVER_VERSION" ]; then exit 0; fi
if command -v micromamba >/dev/null; then
  rm -rf node_modules/.server
  micromamba create -q -y -p "$PWD/node_modules/.server" -c conda-forge "temporalio-cli=$SERVER_VERSION"
  touch "node_modules/.server/.installed-$SERVER_VERSION"
elif ! command -v temporal >/dev/null; then
  echo "These tests need the Temporal server. Install micromamba, which fetches it, or put \`temporal\` on the PATH." >&2
  exit 2
fi
