name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  PYTHON: python # the one that setup-python chose; ./run tries it first

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ./run setup
      - run: .venv/bin/ruff check . && .venv/bin/ruff format --check . && .venv/bin/lint-imports
      - run: for system in linux darwin win32; do .venv/bin/mypy --platform "$system"; done

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: packaging/constraints.txt
      - run: ./run test
      - if: ${{ !cancelled() }}
        run: packaging/check_wheel.sh

  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux bundle runs on no system older than the one that built it.
          - { os: ubuntu-24.04, built: memgui, programs: memgui, display: xvfb-run -a }
          - { os: macos-latest, built: memgui.app, programs: memgui.app/Contents/MacOS, display: "" }
          - { os: windows-latest, built: memgui, programs: memgui, display: "" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python packaging/bundle.py
      - run: python packaging/system_libraries.py xvfb
      - run: ${{ matrix.display }} python packaging/check.py dist/${{ matrix.programs }}
      # An artifact would lose the links and the permissions.
      - run: tar -czf memgui.tar.gz -C dist ${{ matrix.built }}
      - uses: actions/upload-artifact@v5
        with:
          name: memgui-${{ runner.os }}
          path: memgui.tar.gz
