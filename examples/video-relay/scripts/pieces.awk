# pieces PASSAGES SOUNDS WORDS prints the start, end and passage number of each piece of the cut.
# A piece is sound, with PAD seconds on each side. With KEEP=words it must also be in or next to a word.
BEGIN {
  pad = ENVIRON["PAD"]
  while ((getline < ARGV[2]) > 0) {
    sound_from[++sounds] = $1 + 0
    sound_to[sounds] = $2 + 0
  }
  n = read_cues(ARGV[3], from, to, text)
  if (ENVIRON["KEEP"] == "sounds") {
    n = 1
    from[1] = 0
    to[1] = sound_to[sounds]
  }
  s = 1
  for (i = 1; i <= n; i++) {
    while (s <= sounds && sound_to[s] <= from[i]) s++
    for (j = s; j <= sounds && sound_from[j] < to[i]; j++) keep(max(from[i], sound_from[j]) - pad, min(to[i], sound_to[j]) + pad)
  }

  while ((getline < ARGV[1]) > 0) {
    passage++
    for (i = 1; i <= spans && span_from[i] < $2; i++)
      if (min(span_to[i], $2) - max(span_from[i], $1) >= 0.01)
        printf "%.2f\t%.2f\t%d\n", max(span_from[i], $1), min(span_to[i], $2), passage
  }
}

# A cut that saves less than 0.15 s is not worth the jump.
function keep(start, end) {
  if (!spans || start - span_to[spans] >= 0.15) span_from[++spans] = start
  span_to[spans] = max(span_to[spans], end)
}
