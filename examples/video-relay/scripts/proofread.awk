# proofread DRAFT GLOSSARY replaces each phrase of the glossary, the longest first, in the time that it took to say.
BEGIN {
  entries = read_pairs(ARGV[2], "the glossary", heard, meant)
  for (i = 1; i <= entries; i++) {
    if (heard[i] in glossary && glossary[heard[i]] != meant[i])
      fail("The glossary gives \"" trim(heard[i]) "\" two meanings. Remove one.")
    glossary[heard[i]] = meant[i]
    longest = max(longest, length(heard[i]))
  }

  n = read_cues(ARGV[1], from, to, text)
  for (i = 1; i <= n; i++) keys[i] = substr(key(text[i]), 2)
  for (first = 1; first <= n; first = last + 1) {
    last = first
    said = text[first]
    phrase = " "
    for (i = first; i <= n && length(phrase) < longest; i++) {
      phrase = phrase keys[i]
      if (!(phrase in glossary)) continue
      last = i
      said = glossary[phrase] == "" ? "" : with_marks(glossary[phrase])
    }
    write_words(from[first], to[last], word, split(said, word, " "))
  }
}

function with_marks(s) {
  return (opening_marks(s) == "" ? opening_marks(text[first]) : "") s (closing_marks(s) == "" ? closing_marks(text[last]) : "")
}
