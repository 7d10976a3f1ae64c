#!/bin/sh
# Runs the tests that depend on git's behaviour with the oldest supported git, and with the current one.
set -eu
cd "$(dirname "$0")/../.."

sh test/gits/install.sh

run_with() (
  bin="$PWD/node_modules/.gits/$1/bin"
  shift
  "$bin/git" --version
  PATH="$bin:$PATH" npx vitest run --project unit --project tasks "$@"
)

run_with oldest src/tree src/workspace checkouts
run_with current src/tree src/workspace checkouts src/ledger src/session/stop test/tasks/branch test/tasks/travel test/tasks/forest
