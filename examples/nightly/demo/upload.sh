# upload.sh VIDEO NAME
# Stands in for a video site: keeps the video in demo/site/, and adds a line to demo/uploads.log for each one sent.
set -euo pipefail
video=$1 name=$2 demo=$(dirname "$0")
place=$demo/site/$name

# Baton cannot know whether an upload that was cut off arrived. Asking the site first makes --force safe.
if cmp -s "$video" "$place"; then
  echo "note=the site already had it" >>"$BATON_TELL"
  exit
fi

mkdir -p "${place%/*}"
partial=$demo/site/.$(printf %s "$name" | cksum | tr ' ' -)
cp "$video" "$partial"
mv "$partial" "$place"
printf '%s\n' "$name" >>"$demo/uploads.log"
