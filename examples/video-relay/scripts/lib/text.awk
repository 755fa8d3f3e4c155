# Text is UTF-8, handled as bytes. Users' text is compared with == and index, never used as a pattern.

function fail(message) {
  print message | "cat >&2"
  close("cat >&2")
  exit 1
}

function min(a, b) { return a < b ? a : b }
function max(a, b) { return a > b ? a : b }

function trim(s) {
  sub(/^([ \t\r]|\357\273\277|\302\240|\343\200\200)+/, "", s)
  sub(/([ \t\r]|\302\240|\343\200\200)+$/, "", s)
  return s
}

function swap(s, old, new,    at, out) {
  while ((at = index(s, old)) > 0) {
    out = out substr(s, 1, at - 1) new
    s = substr(s, at + length(old))
  }
  return out s
}

# Chinese and Japanese characters are wide, and stand without spaces.
function starts_wide(s) { return s ~ /^([\343-\351]|\357[\274\275])/ }
function ends_wide(s) { return s ~ /([\343-\351][\200-\277]|\357[\274\275])[\200-\277]$/ }

function columns(s,    wide) {
  wide = gsub(/[\343-\355]|\357[\274\275]/, "x", s)
  gsub(/[\200-\277]/, "", s)
  return length(s) + wide
}

function join(a, b) { return a == "" || (ends_wide(a) && starts_wide(b)) ? a b : a " " b }

function opening_marks(s) { return match(s, /^(["(]|\342\200\234)+/) ? substr(s, 1, RLENGTH) : "" }

function closing_marks(s) {
  return match(s, /([.,!?;:")]|\342\200\235|\343\200[\201\202]|\357\274[\201\214\232\233\237])+$/) ? substr(s, RSTART) : ""
}

function ends_sentence(s) { return closing_marks(s) ~ /[.!?]|\343\200\202|\357\274[\201\237]/ }

# words splits s at spaces and around each wide character. A closing mark stays with its word.
function words(s, word,    part, parts, i, n) {
  gsub(/\302\240|\343\200\200/, " ", s)
  gsub(/([\343-\351][\200-\277]|\357[\274\275])[\200-\277]/, " & ", s)
  parts = split(s, part, " ")
  n = 0
  for (i = 1; i <= parts; i++) {
    if (n > 0 && closing_marks(part[i]) == part[i] "") word[n] = word[n] part[i]
    else word[++n] = part[i] ""
  }
  return n
}

# key is s as phrases are matched: each word between spaces, without ASCII case or the marks around it.
function key(s,    word, n, i, w, out) {
  n = words(swap(s, "\342\200\231", "'"), word)
  out = " "
  for (i = 1; i <= n; i++) {
    w = substr(word[i], length(opening_marks(word[i])) + 1)
    out = out tolower(substr(w, 1, length(w) - length(closing_marks(w)))) " "
  }
  return out
}

# read_pairs reads a file of `left = right` lines, which errors call name.
function read_pairs(file, name, left, right,    row, rows, line, lines, number, i, at, n) {
  n = 0
  while ((getline row < file) > 0) {
    sub(/\r$/, "", row)
    lines = split(row " ", line, "\r")
    for (i = 1; i <= lines; i++) {
      number++
      row = trim(swap(line[i], "\302\240", " "))
      if (row == "" || row ~ /^#/) continue
      at = index(row, "=")
      if (at == 0 || key(substr(row, 1, at - 1)) !~ /[^ ]/)
        fail("Line " number " of " name " needs words and then an = sign: " row)
      left[++n] = key(substr(row, 1, at - 1))
      right[n] = trim(substr(row, at + 1))
    }
  }
  return n
}
