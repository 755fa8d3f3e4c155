# shellcheck shell=bash
set -euo pipefail

die() {
  printf '%s\n' "$*" >&2
  exit 1
}

need() { command -v "$1" >/dev/null || die "$1 is not installed. $2"; }

need ffmpeg "Run: apt install ffmpeg"

ff() { ffmpeg -nostdin -v error -y "$@"; }

# draft ARGUMENT... OUTPUT encodes a picture that a later stage encodes again: quickly, and losing little.
draft() { ff "${@:1:$#-1}" -c:v libx264 -preset ultrafast -crf 17 -pix_fmt yuv420p "${!#}"; }

# graph_option names the option that reads filters from a file, which ffmpeg 7 renamed.
graph_option() {
  case $(ffmpeg -hide_banner -h long) in
  *-filter_complex_script*) echo -filter_complex_script ;;
  *) echo -/filter_complex ;;
  esac
}

# program NAME ARGUMENT... runs scripts/NAME.awk with the shared functions.
program() {
  awk -f scripts/lib/text.awk -f scripts/lib/vtt.awk -f scripts/lib/steps.awk -f "scripts/$1.awk" "${@:2}"
}

# check_utf8 FILE NAME
check_utf8() { iconv -f UTF-8 -t UTF-8 "$1" >/dev/null 2>&1 || die "$2 is not UTF-8 text. Save it as UTF-8."; }

seconds_of() { ffprobe -v error -show_entries format=duration -of csv=p=0 "$1"; }

# splice sound|picture VIDEO PIECES FILTERS sets `spliced` to the arguments with which ffmpeg joins the pieces,
# each a line of start and end, and passes them through FILTERS to [out].
splice() {
  local start length
  program lib/splice "$1" "$3" "$4" >"$1.graph"
  spliced=()
  while read -r start length; do spliced+=(-ss "$start" -t "$length" -i "$2"); done <seeks.txt
  spliced+=("$(graph_option)" "$1.graph")
}
