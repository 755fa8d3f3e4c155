#!/usr/bin/env bash
# kill-and-compare.sh COUNT ORDER
# Runs a batch of COUNT clips, five of them corrupt, twice in a temporary folder: once undisturbed, and once killed
# again and again at random. Then finishes the uploads that were cut off, as the report says to, and compares the two.
set -euo pipefail
count=${1:?Give a number of clips} order=${2:?Give an order: ranked or written}
export BATON_VAR_order=$order
unset BATON_STATE
examples=$(cd "$(dirname "$0")/../.." && pwd)
cd "$(mktemp -d)" && pwd
mkdir -p calm/demo
ln -s "$examples/video-relay" .
cp -R "$examples"/nightly/{baton.hcl,scripts} calm
cp "$examples"/nightly/demo/*.sh calm/demo
calm/demo/fill-inbox.sh "$count" 5
cp -Rp calm killed

baton run -C calm 2>calm.log >&2 || (($? == 1))

for ((kills = 0; ; kills++)); do
  baton run -C killed 2>>killed.log >&2 &
  sleep $((RANDOM % 5)).$((RANDOM % 10))
  kill -9 $! 2>/dev/null || true
  status=0 && wait $! 2>/dev/null || status=$?
  ((status == 137)) || break
done
echo "$kills kills, then exit status $status: $(head -n 1 killed/out/report.txt)"

commands=$(sed -n '/^      baton run --force /p' killed/out/report.txt)
echo "uploads cut off: $(grep -c . <<<"$commands")"
(cd killed && bash <<<"$commands" 2>>../killed.log >&2) || (($? == 1))

head -n 1 calm/out/report.txt killed/out/report.txt
echo "uploads done twice: $(sort killed/demo/uploads.log | uniq -d | wc -l)"
diff -rq calm/out killed/out && diff -rq calm/demo/site killed/demo/site && echo "The files are the same."
