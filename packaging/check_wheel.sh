#!/bin/sh
# Builds the wheel, installs it in an empty environment, and does the main job with it in a real window.
# Arguments go to check.py.
set -eu
cd "$(dirname "$0")/.."
./run setup
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
[ -d .venv/Scripts ] && bin=Scripts || bin=bin
python=.venv/$bin/python

$python -m pip wheel --quiet --no-deps --wheel-dir "$scratch" .
$python -m venv --without-pip "$scratch/venv"
$python -m pip --python "$scratch/venv" install --quiet --no-compile -c packaging/constraints.txt "$scratch"/*.whl

set -- "$python" packaging/check.py "$scratch/venv/$bin" "$@"
if [ "$(uname)" = Linux ]; then
    $python packaging/system_libraries.py xvfb
    set -- env -u WAYLAND_DISPLAY xvfb-run --auto-servernum --server-args='-screen 0 1440x900x24' "$@"
fi
"$@"
