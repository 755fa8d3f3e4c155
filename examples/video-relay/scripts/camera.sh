# camera.sh CUT SUBTITLES VIDEO
source scripts/lib/common.sh
program camera "$2" >camera.graph
if [[ -s camera.graph ]]; then
  draft -i "$1" "$(graph_option)" camera.graph -c:a copy "$3"
else
  cp "$1" "$3"
fi
