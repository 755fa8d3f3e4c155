# Prints the words of each phrase, without its times and without "um" and "er".
{ sub(/^\357\273\277/, ""); sub(/\r$/, "") } # a byte-order mark, CRLF
NF == 0 { next }

!/^[0-9]+(\.[0-9]+)?[ \t]+[0-9]+(\.[0-9]+)?[ \t]+[^ \t]/ || $2 <= $1 {
  print "line " FNR " of the talk: write START END WORDS, such as 1.5 3.0 你好" | "cat >&2"
  exit 1
}

{
  sub(/^[^ \t]+[ \t]+[^ \t]+[ \t]+/, "")
  gsub(/嗯，|呃，/, "")
  print
}
