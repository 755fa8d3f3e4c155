# Transcripts have a word in each cue, and subtitles a phrase. Both are WebVTT, which can escape any text.

function seconds(written,    part, n) {
  n = split(written, part, ":")
  return (n == 3 ? part[1] * 3600 : 0) + part[n - 1] * 60 + part[n]
}

function stamp(t,    ms) {
  ms = int(t * 1000 + 0.5)
  return sprintf("%02d:%02d:%06.3f", ms / 3600000, ms / 60000 % 60, ms % 60000 / 1000)
}

# read_cues fills from, to and text, and returns the count. A cue with no text is left out.
function read_cues(file, from, to, text,    line, field, n, timed, inside) {
  n = 0
  while ((getline line < file) > 0) {
    line = trim(line)
    if (line ~ /^[0-9:.]+ --> [0-9:.]+/) {
      split(line, field, " ")
      timed = 1
      inside = 0
    } else if (line == "") {
      timed = 0
    } else if (timed) {
      line = swap(swap(swap(line, "&lt;", "<"), "&gt;", ">"), "&amp;", "&")
      if (inside++) {
        text[n] = text[n] "\n" line
        continue
      }
      from[++n] = seconds(field[1])
      to[n] = seconds(field[3])
      text[n] = line
    }
  }
  return n
}

function write_cue(from, to, text) {
  if (!cues_written++) print "WEBVTT"
  printf "\n%s --> %s\n%s\n", stamp(from), stamp(max(to, from + 0.01)),
    swap(swap(swap(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;")
}

# write_words shares the time evenly among n words.
function write_words(from, to, word, n,    i) {
  for (i = 1; i <= n; i++) write_cue(from + (to - from) * (i - 1) / n, from + (to - from) * i / n, word[i])
}
