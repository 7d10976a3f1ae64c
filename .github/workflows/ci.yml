name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    # Debian has Chromium as a package. The tests make network and mount namespaces, which takes privileges.
    container:
      image: node:20-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$PWD"
      # It fetches the Temporal server, and the oldest supported git and the current one.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run
