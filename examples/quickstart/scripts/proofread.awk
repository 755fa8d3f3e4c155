# Reads a glossary of "heard = meant" lines, then prints the draft with each applied.
{ sub(/^\357\273\277/, ""); sub(/\r$/, "") } # a byte-order mark, CRLF

FILENAME == ARGV[1] {
  if (NF == 0) next
  if (split($0, pair, / *= */) != 2 || pair[1] == "") {
    print "line " FNR " of the glossary: write HEARD = MEANT" | "cat >&2"
    exit 1
  }
  heard[++terms] = pair[1]
  meant[terms] = pair[2]
  next
}

{
  for (t = 1; t <= terms; t++) $0 = replace($0, heard[t], meant[t])
  print
}

# Unlike gsub, this takes both words literally.
function replace(text, old, new,    at, done) {
  while ((at = index(text, old)) > 0) {
    done = done substr(text, 1, at - 1) new
    text = substr(text, at + length(old))
  }
  return done text
}
