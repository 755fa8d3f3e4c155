# hook WORDS SECONDS prints the start, end and text of each sentence to keep, with the opening first.
# A sentence reaches halfway into the pauses around it.
BEGIN {
  n = read_cues(ARGV[1], from, to, text)
  for (i = 1; i <= n; i++) {
    if (i == 1 || from[i] - to[i - 1] >= 0.45 || ends_sentence(text[i - 1]))
      start[++sentences] = i == 1 ? 0 : (to[i - 1] + from[i]) / 2
    sentence[sentences] = join(sentence[sentences], swap(text[i], "\n", " "))
  }
  start[sentences + 1] = ARGV[2]
  for (i = 1; i <= sentences; i++) keys[i] = key(sentence[i])

  drops = split(ENVIRON["DROP_PHRASES"], drop, "\n")
  for (i = 1; i <= sentences; i++) {
    kept[i] = !false_start(i)
    for (j = 1; j <= drops; j++) if (says(i, drop[j])) kept[i] = 0
  }
  hooks = split(ENVIRON["HOOK_PHRASES"], hook, "\n")
  for (j = 1; j <= hooks && !opening; j++)
    for (i = 1; i <= sentences && !opening; i++) if (kept[i] && says(i, hook[j])) opening = i

  if (opening) choose(opening)
  for (i = 1; i <= sentences; i++) if (kept[i] && i != opening) choose(i)
  if (!chosen) fail("No sentence is left to keep. Look at drop_phrases and the glossary.")
}

function says(i, phrase) { return trim(phrase) != "" && index(keys[i], key(phrase)) }

# A false start is three words or more that the next sentence says again and carries on from.
function false_start(i,    word) {
  return words(keys[i], word) >= 3 && index(keys[i + 1], keys[i]) == 1 && keys[i + 1] != keys[i]
}

function choose(i) {
  printf "%.2f\t%.2f\t%s\n", start[i], start[i + 1], sentence[i]
  chosen++
}
