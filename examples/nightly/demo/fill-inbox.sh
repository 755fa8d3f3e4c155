#!/usr/bin/env bash
# fill-inbox.sh COUNT [CORRUPT]
# Adds COUNT short clips of real speech to the inbox, CORRUPT of them spoilt, each in the next of five ways.
set -euo pipefail
count=${1:-} corrupt=${2:-0}
if [[ ! $count =~ ^[1-9][0-9]*$ || ! $corrupt =~ ^(0|[1-9][0-9]*)$ ]] || ((corrupt > count)); then
  echo "Usage: $0 COUNT [CORRUPT], with CORRUPT at most COUNT" >&2 && exit 2
fi
data=/usr/share/pocketsphinx/test/data
voices=("$data"/librivox/*.wav "$data"/cards/*.wav)
[[ -f ${voices[0]} ]] || { echo "Run: apt install pocketsphinx-testdata" >&2 && exit 2; }
mkdir -p "$(dirname "$0")/../inbox" && cd "$(dirname "$0")/../inbox"

ff() { ffmpeg -nostdin -v error -y "$@"; }

# clip N FILE [OPTION...] makes the Nth clip, whose tempo, level, opening pause and colours are its own.
clip() {
  local voice=${voices[$1 * 3 % ${#voices[@]}]} tempo=$((90 + $1 * 7 % 31)) pause=$((200 + $1 * 37 % 401)) length
  length=$((($(wc -c <"$voice") / 32) * 100 / tempo + pause + 300))ms # 32 bytes are a millisecond
  ff -f lavfi -i "testsrc2=s=320x180:r=25,hue=h=$(($1 * 11 % 360))" -i "$voice" -t "$length" \
    -af "atempo=$tempo/100,volume=-$(($1 % 7 * 3))dB,adelay=$pause,apad" -preset veryfast -x264-params cpu-independent=1 -movflags +faststart "${@:3}" "file:$2"
}

# spoilt N FILE WAY
spoilt() {
  case $3 in
  0) clip "$1" "$2" && head -c $(($(wc -c <"$2") / 3)) "$2" >.part && mv .part "$2" ;; # a copy that broke off
  1) clip "$1" "$2" -an ;;
  2) : >"$2" ;;
  3) clip "$1" "$2" -af volume=0,apad ;;
  4) echo "<html>Sign in to download this file.</html>" >"$2" ;;
  esac
}

names=("talk %03d.mp4" "talk %03d.mov" "IMG_%04d.MOV" "访谈 %03d.mp4" "it's \"take\" %03d \$(final).MP4")
ways=("broken off" "mute" "empty" "silent" "web page")
first=$(find . -type f -print0 | tr -dc '\0' | wc -c) spoiled=0
for ((i = 0; i < count; i++)); do
  n=$((first + i))
  if (((i + 1) * corrupt / count > spoiled)); then
    way=$((spoiled % 5)) spoiled=$((spoiled + 1))
    printf -v name 'bad %03d %s.mp4' "$n" "${ways[way]}"
  else
    way=
    # shellcheck disable=SC2059 # the names are formats; the second takes the number of the first
    printf -v name "${names[n % 5]}" $((n % 5 == 1 ? n - 1 : n))
  fi
  [[ ! -e $name ]] || { echo "The inbox already has $name. Empty it first." >&2 && exit 1; }
  if [[ $way ]]; then spoilt "$n" "$name" "$way"; else clip "$n" "$name"; fi
  touch -t 202001010000 "$name" # old enough to be taken at once
done
