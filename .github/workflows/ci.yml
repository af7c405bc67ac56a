name: CI
on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-24.04
    # No test may skip here. Some need root and namespaces, and Ubuntu has Chromium only as a snap.
    container:
      image: debian:12
      options: --init --privileged
    timeout-minutes: ${{ github.event_name == 'schedule' && 180 || 75 }}
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The upgrade's test builds the last release.
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - if: github.event_name != 'schedule'
        run: .ci/run
      - if: github.event_name == 'schedule'
        run: git config --global --add safe.directory "$PWD" && ./dev test real
