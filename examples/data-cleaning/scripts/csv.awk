# Reads and writes CSV with quoted cells, which may hold commas, quotes and line breaks.

# Reads the next row into cell[1..n] and returns n, or 0 at the end of the input.
function read_row(cell,    text, more, n) {
  if ((getline text) <= 0) return 0
  if (NR == 1) sub(/^\357\273\277/, "", text) # a byte-order mark
  row_line = NR
  split("", cell)
  for (;;) {
    sub(/\r$/, "", text)
    if (text !~ /^ *"/) {
      match(text, /^[^,]*/)
      cell[++n] = substr(text, 1, RLENGTH)
    } else if (match(text, /^ *"([^"]|"")*" *(,|$)/)) {
      if (substr(text, RLENGTH, 1) == ",") RLENGTH--
      cell[++n] = unquote(substr(text, 1, RLENGTH))
    } else if (text ~ /^ *"([^"]|"")*$/ && (getline more) > 0) {
      text = text "\n" more
      continue
    } else {
      fail("a quote is not closed, or text follows it")
    }
    if (RLENGTH == length(text)) return n
    text = substr(text, RLENGTH + 2)
  }
}

function unquote(text) {
  sub(/^ *"/, "", text)
  sub(/" *$/, "", text)
  gsub(/""/, "\"", text)
  return text
}

function format_row(cell, n,    i, text, row) {
  for (i = 1; i <= n; i++) {
    text = cell[i]
    if (gsub(/"/, "\"\"", text) || text ~ /[,\n\r]/) text = "\"" text "\""
    row = row (i > 1 ? "," : "") text
  }
  return row
}

function fail(why) {
  print (row_line ? "line " row_line ": " : "") why | "cat >&2"
  exit 1
}
