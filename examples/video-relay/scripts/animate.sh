# animate.sh VIDEO SUBTITLES RESULT
# Burns in the subtitles, title and progress bar, sets the loudness, and makes the one encoding that is kept.
source scripts/lib/common.sh
program animate "$2" >overlay.ass
# Without cpu-independent, x264 on an AVX-512 processor now and then gives other bytes for the same picture.
ff -i "$1" -vf ass=overlay.ass -af "volume=${GAIN}dB,alimiter=limit=${CEILING}dB:level=false" \
  -c:v libx264 -preset "$PRESET" -crf "$CRF" -x264-params cpu-independent=1 -pix_fmt yuv420p -c:a aac -b:a 160k \
  -map_metadata -1 -map_chapters -1 -movflags +faststart "$3"
