#!/usr/bin/env bash
# Remakes docs/images from the demo. Needs a build, and xvfb, xdotool and imagemagick.
# Usage: docs/screenshots.sh [A FOLDER MADE BY "fvrt demo --full"]
set -euo pipefail
[[ ${FVRT_OWN_DISPLAY:-} ]] ||
    FVRT_OWN_DISPLAY=1 exec xvfb-run --auto-servernum --server-args='-screen 0 1340x760x24' "$0" "$@"
docs=$(dirname "$(readlink -f "$0")")
scratch=$(mktemp -d)
trap 'kill $(jobs -p); rm -rf "$scratch"' EXIT
export PATH="$docs/../build/bin:$PATH" USER="Annotator 2"
export XDG_CONFIG_HOME=$scratch XDG_DATA_HOME=$scratch XDG_CACHE_HOME=$scratch
demo=$scratch/demo

if (($#)); then cp -r "$1" "$demo"; else fvrt demo "$demo" --full; fi
fvrt review submit "$demo" images/train/scene-01{3,4,5,6,7,8}.jpg --as "Annotator 1"
fvrt review return "$demo" images/train/scene-013.jpg --as "$USER" --comment "Check the small fruit"
fvrt review submit "$demo" images/train/scene-013.jpg --as "Annotator 1"

shoot() {
    sleep 1
    import -window root -dither None -colors 255 "PNG8:$docs/images/$1.png"
}

fvrt "$demo/images/new/scene-001.jpg" &
xdotool search --sync --onlyvisible --name "FVRT Workbench" windowfocus --sync mousemove 700 40
xdotool key --delay 200 y y y y
shoot annotate
xdotool key ctrl+2
shoot review
xdotool key ctrl+4
shoot evaluation
