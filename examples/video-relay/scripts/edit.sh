# edit.sh VIDEO SOUNDS PASSAGES WORDS CUT SUBTITLES TEMPO
source scripts/lib/common.sh
video=$1 sounds=$2 passages=$3 words=$4 cut=$5 subtitles=$6

program pieces "$passages" "$sounds" "$words" >pieces.tsv
[[ -s pieces.tsv ]] || die "Every word lies in silence. Raise the variable silence."
length=$(awk '{ sum += $2 - $1 } END { printf "%.3f", sum / ENVIRON["TEMPO"] }' pieces.tsv)
program cues pieces.tsv "$passages" "$words" >"$subtitles"

stretch=atempo=$TEMPO
[[ $TEMPO != 1 ]] || stretch=anull # atempo alters the sound even at 1
splice sound "$video" pieces.tsv "$stretch,apad"
ff "${spliced[@]}" -map '[out]' -t "$length" -rf64 auto sound.wav
splice picture "$video" pieces.tsv "setpts=PTS/$TEMPO,fps=$FPS:start_time=0,tpad=stop=-1:stop_mode=clone"
draft "${spliced[@]}" -i sound.wav -map '[out]' -map "$(($(wc -l <seeks.txt))):a" -t "$length" -c:a copy "$cut"
echo "$TEMPO" >"$7"
