# Reads the times from the talk and the words from the proofread text, and prints SRT.
# A cue of under `shortest` seconds takes in the next phrase. Each stays up for `linger`
# seconds more, or until the next begins.
{ sub(/^\357\273\277/, ""); sub(/\r$/, "") } # a byte-order mark, CRLF

FILENAME == ARGV[1] {
  if (NF > 0) { start[++phrases] = $1; end[phrases] = $2 }
  next
}

{ words[FNR] = $0 }

END {
  for (p = 1; p <= phrases; p++) {
    from = start[p]
    text = words[p]
    while (end[p] - from < shortest && p < phrases) text = text " " words[++p]
    to = end[p] + linger
    if (p < phrases && to > start[p + 1]) to = start[p + 1]
    printf "%d\n%s --> %s\n%s\n\n", ++cues, clock(from), clock(to), text
  }
}

function clock(seconds,    ms) {
  ms = int(seconds * 1000 + 0.5)
  return sprintf("%02d:%02d:%02d,%03d", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60, ms % 1000)
}
