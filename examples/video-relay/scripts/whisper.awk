# Turns whisper.cpp's tokens into a transcript. A token is a word, a part of one, or even a part of a character.
{ sub(/\r$/, "") }

/^[0-9:.]+ --> / {
  start = seconds($1)
  end = seconds($3)
  if ((getline token) <= 0 || token == "") next
  if (token ~ /^ / || (ends_wide(heard) && closing_marks(token) != token "" && token !~ /^\357\274?$|^\343\200?$/)) flush()
  else if (starts_wide(token) && token ~ /^[\344-\351]/) flush()
  if (heard == "") from = start
  heard = heard token
  if (closing_marks(token) != token "") to = end
}

END { flush() }

function flush(    word) {
  # [BLANK_AUDIO] and (soft music) describe the sound; nobody said them.
  if (heard ~ /^ *[[(]/) aside = 1
  if (!aside) write_words(from, max(from, to), word, words(heard, word))
  if (heard ~ /[])]/) aside = 0
  heard = ""
}
