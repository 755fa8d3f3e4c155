# prepare.sh RECORDING VIDEO SPEECH SOUNDS
# Refuses what cannot be edited. Gives the rest a picture that x264 takes and sound at a known level,
# a copy of that sound for the recogniser, and a list of the stretches that are not silent.
source scripts/lib/common.sh
recording=$1 video=$2 speech=$3 sounds=$4
level=-23 # LUFS, which leaves room for peaks

ffprobe -v error -of flat -select_streams V:0 "$recording" \
  -show_entries format=duration:stream=codec_name,pix_fmt,width,height,sample_aspect_ratio >facts.txt ||
  die "The recording is damaged or is not a video. Copy or export it again."
fact() { sed -n "s/.*\.$1=//p" facts.txt | tr -d '"' | tail -n 1; }
width=$(fact width) height=$(fact height)
[[ $width ]] || die "The recording has no picture. Give a video file."

sound="aresample=48000:async=1:first_pts=0,aformat=channel_layouts=mono|stereo"
if ! ffmpeg -nostdin -nostats -i "$recording" -map 0:a:0 -af "$sound,ebur128=framelog=verbose" -f null - 2>level.log; then
  grep -q 'matches no streams' level.log && die "The recording has no sound track. Export it again with its sound."
  die "The recording's sound is damaged. Copy or export it again."
fi
gain=$(awk -v level=$level '$1 == "I:" && $2 > -70 { print level - $2 }' level.log)

outputs=(-i "$recording" -filter_complex
  "[0:a:0]$sound,volume=${gain:-0}dB,asplit[full][copy];
   [copy]aformat=s16:16000:mono,silencedetect=$((level - SILENCE))dB:d=0.2,ametadata=print:file=silences.txt[speech]"
  -map '[speech]' -bitexact -map_metadata -1 "$speech" -map 0:V:0 -map '[full]' -c:a pcm_s16le)
if [[ $(fact codec_name)/$(fact pix_fmt) == h264/yuv420p && $(fact sample_aspect_ratio) =~ ^(1:1|N/A)$ ]] &&
  ((width % 2 + height % 2 == 0 && width <= MAX_SIDE && height <= MAX_SIDE)); then
  ff "${outputs[@]}" -c:v copy "$video"
else
  fit="min(1,$MAX_SIDE/max(iw*sar,ih))"
  draft "${outputs[@]}" -vf "scale='2*trunc(iw*sar*$fit/2)':'2*trunc(ih*$fit/2)',setsar=1" "$video"
fi

# ffmpeg exits 0 on a file that breaks off.
ffprobe -v error -show_entries stream=duration -of default=nw=1:nk=1 "$video" | awk -v claimed="$(fact duration)" '
  NR == 1 { picture = $1 + 0 }
  END { exit picture < 0.98 * claimed - 1 || picture < 0.98 * $1 - 1 }' ||
  die "The recording is damaged: its picture breaks off before the end. Copy or export it again."
# Only now, since a copy that broke off before the first word is silent too.
[[ $gain ]] || die "The recording's sound track is silent. Check the microphone."

awk -F= -v OFS='\t' -v start=0 '
  /silence_start/ { if ($2 > start) print start, $2; start = "" }
  /silence_end/ { start = $2 }
  END { if (start != "") print start, 999999 }' silences.txt >"$sounds"
