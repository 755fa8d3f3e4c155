# Turns pocketsphinx's CTM into a transcript. Each utterance is named after the centisecond at which it starts.
$5 ~ /^[a-z']/ {
  word = $5
  sub(/\([0-9]+\)$/, "", word)
  start = $1 / 100 + $3
  if (!cues_written || start - end >= 0.45 || word ~ /^i($|')/) word = toupper(substr(word, 1, 1)) substr(word, 2)
  end = start + $4
  write_cue(start, end, word)
}
