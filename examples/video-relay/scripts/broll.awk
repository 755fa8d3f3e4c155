# broll SUBTITLES INDEX prints each file with a time just before its phrase is first said. No two overlap.
BEGIN {
  entries = read_pairs(ARGV[2], "the B-roll index", phrase, file)
  n = read_cues(ARGV[1], from, to, text)
  for (i = 1; i <= n; i++) {
    here = key(text[i])
    onward = here substr(key(text[i + 1]), 2)
    for (j = 1; j <= entries; j++) {
      at = index(onward, phrase[j])
      if (at == 0 || at >= length(here) || file[j] in shown) continue
      start = max(from[i], from[i] + (to[i] - from[i]) * at / length(here) - 0.5)
      if (start < free) continue
      printf "%.3f %s\n", start, file[j]
      shown[file[j]] = 1
      free = start + ENVIRON["HOLD"]
    }
  }
}
