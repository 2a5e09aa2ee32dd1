name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          # The tests build each earlier release from its commit.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: All checks
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Tests
        if: runner.os == 'macOS'
        run: npm test
      - name: The real agent CLIs
        if: runner.os == 'macOS' && !cancelled()
        run: npm run test:full -- /conformance.real /sandbox.real /self-test.real
