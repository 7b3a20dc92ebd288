name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12 # clang-format and clang-tidy give other answers in other versions
      options: --init --shm-size=4g # the tests kill processes, which must be reaped; Ray keeps objects in /dev/shm
    steps:
      - name: Install git, without which the checkout is no repository
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run
