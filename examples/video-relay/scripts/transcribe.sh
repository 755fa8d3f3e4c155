# transcribe.sh SPEECH WORDS [MODEL]
source scripts/lib/common.sh
speech=$1 words=$2 model=${3:-}

if [[ $model ]]; then
  need whisper-cli "Install whisper.cpp, or leave the variable model unset."
  whisper-cli --model "$model" --language "$SPOKEN" --max-len 1 --suppress-nst --no-prints \
    --output-vtt --output-file heard --file "$speech" >/dev/null
  program whisper heard.vtt >"$words"
else
  [[ $SPOKEN == en ]] || die "pocketsphinx knows only English. For $SPOKEN, set the variable model to a whisper.cpp model."
  need pocketsphinx_batch "Run: apt install pocketsphinx pocketsphinx-en-us"
  # Utterances end at pauses, or after 30 s. The recogniser's own silence removal would shift the words' times.
  ffmpeg -nostdin -nostats -y -i "$speech" -af silencedetect=-45dB:d=0.4 -f s16le speech.raw 2>pauses.log || die "$(tail -n 3 pauses.log)"
  awk -v frames=$(($(wc -c <speech.raw) / 320)) '
    function utter(end,    stop) {
      for (; end - start > 25; start = stop) {
        stop = end - start > 3300 ? start + 3000 : end
        printf "speech %d %d %d\n", start, stop, start
      }
    }
    /silence_start/ { utter(int($5 * 100) + 20); start = frames }
    /silence_end/ { start = int($5 * 100) - 20 }
    END { utter(frames) }' pauses.log >utterances.txt
  pocketsphinx_batch -adcin yes -cepdir . -cepext .raw -ctl utterances.txt -ctm heard.ctm \
    -remove_silence no -maxhmmpf 5000 -logfn sphinx.log ||
    die "pocketsphinx failed. Is pocketsphinx-en-us installed? $(tail -n 3 sphinx.log)"
  program sphinx heard.ctm >"$words"
fi
[[ -s $words ]] || die "No speech was recognised in the recording, so there is nothing to edit."
