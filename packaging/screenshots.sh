#!/bin/sh
# Makes the pictures in docs/images from the demo.
set -eu
cd "$(dirname "$0")/.."
for page in memories review; do
    MEMGUI_THEME=light ./run demo --page "$page" --screenshot "docs/images/$page.png"
    chmod 644 "docs/images/$page.png"
done
