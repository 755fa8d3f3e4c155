# broll.sh VIDEO SUBTITLES LIBRARY RESULT
# Lays pictures and clips over the speaker, whose voice goes on.
source scripts/lib/common.sh
video=$1 subtitles=$2 library=$3 result=$4

[[ -f $library/index.txt ]] || die "The B-roll folder has no index.txt."
check_utf8 "$library/index.txt" "The B-roll index"
program broll "$subtitles" "$library/index.txt" >inserts.txt

inputs=(-i "$video") graph="[0:v]null" n=0
while read -r start file; do
  [[ -f $library/$file ]] || die "The B-roll index names a file that is not in its folder: $file"
  n=$((n + 1))
  ln -s "$library/$file" "insert$n.${file##*.}" # ffmpeg reads a % in a picture's name as a pattern
  inputs+=(-t "$HOLD" -i "insert$n.${file##*.}")
  graph+="[under$n];
    [$n:v]scale=$WIDTH:$HEIGHT:force_original_aspect_ratio=increase,crop=$WIDTH:$HEIGHT,setsar=1,format=yuva420p,
    setpts=PTS-STARTPTS,fps=$FPS:eof_action=pass,tpad=stop=-1:stop_mode=clone,trim=duration=$HOLD,
    fade=in:d=0.15:alpha=1,fade=out:st=$(awk 'BEGIN { print ENVIRON["HOLD"] - 0.15 }'):d=0.15:alpha=1,setpts=PTS+$start/TB[over$n];
    [under$n][over$n]overlay=eof_action=pass"
done <inserts.txt

if ((n > 0)); then
  draft "${inputs[@]}" -filter_complex "${graph}[out]" -map '[out]' -map 0:a -c:a copy "$result"
else
  cp "$video" "$result"
fi
