#!/usr/bin/env bash
# compare-order.sh [FOLDER]
# Runs the review over 20 varied clips twice, with its fixes ranked and in written order, each time from an empty
# state folder. Prints the rounds and the seconds spent in them. Needs baton, jq and Debian's pocketsphinx-testdata.
set -euo pipefail
relay=$(cd "$(dirname "$0")" && pwd)
work=${1:-$(mktemp -d)}
mkdir -p "$work" && cd "$work"
[[ ! -e ranked && ! -e written ]] || { echo "$work holds an earlier comparison. Name a new folder." >&2 && exit 2; }

# clip NAME TEMPO DECIBELS PAUSE SOURCE... joins the sources, which are ffmpeg filters, under a picture.
clip() {
  local graph="" labels="" n=0 source length
  for source in "${@:5}"; do
    graph+="$source,aresample=16000,atempo=$2,apad=pad_dur=$4[s$n];" labels+="[s$n]" n=$((n + 1))
  done
  ffmpeg -nostdin -v error -y -filter_complex "$graph${labels}concat=n=$n:v=0:a=1,volume=$3dB" voice.wav
  length=$(ffprobe -v error -show_entries format=duration -of csv=p=0 voice.wav)
  ffmpeg -nostdin -v error -y -f lavfi -i "testsrc2=s=640x360:r=25:d=$length" -i voice.wav -preset ultrafast "$1.mp4"
}

sentences=(
  "Welcome back to the channel." "Today we are going to look at three simple things." "The first one costs nothing."
  "Most people never think about their light." "Put the camera where the window is." "Then speak straight into the lens."
  "Thanks for watching and see you next week."
)
voices=(slt rms awb kal16) tempos=(1 1.3 1.15 1.45 0.9) levels=(0 -12 -24) pauses=(0.3 0.9 0.5 1.4 0.7 0.2 1.1)
recordings=(/usr/share/pocketsphinx/test/data/librivox/*.wav)
[[ -f ${recordings[0]} ]] || { echo "Run: apt install pocketsphinx-testdata" >&2 && exit 2; }
for i in {0..19}; do
  sources=()
  if ((i % 4 == 3)); then
    sources=("amovie=${recordings[i / 4]}" "amovie=${recordings[(i / 4 + 1) % 5]}")
  else
    for j in 0 1 2; do sources+=("flite=voice=${voices[(i - i / 4) % 4]}:text='${sentences[(i + j) % 7]}'"); done
  fi
  clip "clip$i" "${tempos[i % 5]}" "${levels[i % 3]}" "${pauses[i % 7]}" "${sources[@]}"
done

# The two orders take turns, so that a change in the machine's load falls on both.
for i in {0..19}; do
  for order in ranked written; do
    baton run gate.review -C "$relay" --state "$PWD/$order" --json --var "order=$order" \
      --var "video=$PWD/clip$i.mp4" --var "out=$PWD/$order-out" >>"$order.jsonl" || (($? == 1))
  done
done

printf 'order\tpassed\trejected\trounds\tseconds\n'
for order in ranked written; do
  jq -rs --arg order $order '
    map(select(.type == "round_ended").round) as $rounds
    | [$order, (map(select(.type == "summary" and .summary.status == "passed")) | length),
       ($rounds | map(select(.number == 1)) | length), ($rounds | length), ($rounds | map(.seconds) | add + 0 | . * 10 | round / 10)]
    | @tsv' "$order.jsonl"
done
uptime
