# Gives each value one spelling, and drops rows and unnamed columns with nothing in them.
BEGIN {
  while ((n = read_row(cell)) > 0) {
    filled = 0
    for (i = 1; i <= n; i++) {
      gsub(/^[ \t]+|[ \t]+$/, "", cell[i])
      if (tolower(cell[i]) ~ /^(n\/a|null|-)$/) cell[i] = ""
      if (cell[i] != "") filled = 1
    }
    if (filled && columns) order(cell, n)
    else if (filled) header(cell, n)
  }
  if (!orders) fail("the file holds no orders")
}

function header(cell, n,    i, kept, out) {
  for (i = 1; i <= n; i++) {
    name[i] = tolower(cell[i])
    gsub(/ /, "_", name[i])
    if (name[i] != "") out[++kept] = name[i]
  }
  if (kept == 1) fail("the first row must be a header with commas between its names")
  columns = n
  print format_row(out, kept)
}

function order(cell, n,    i, kept, out) {
  if (n != columns) fail("the row has " n " cells and the header " columns)
  for (i = 1; i <= n; i++) {
    if (name[i] != "") out[++kept] = tidy(name[i], cell[i])
    else if (cell[i] != "") fail("column " i " has a value and no name")
  }
  orders++
  print format_row(out, kept)
}

function tidy(column, text) {
  if (text == "") return ""
  if (column == "order_id") return toupper(text)
  if (column == "date") gsub(/\//, "-", text)
  if (column == "price" || column == "total") return money(text)
  return text
}

function money(text) {
  if (text !~ /^\$?([0-9]+|[1-9][0-9]?[0-9]?(,[0-9][0-9][0-9])+)(\.[0-9][0-9]?)?$/) fail("write " text " as an amount such as 1234.50")
  gsub(/[$,]/, "", text)
  return sprintf("%.2f", text)
}
