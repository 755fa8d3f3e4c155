# Gives each value one spelling, and drops rows with nothing in them.
BEGIN {
  while ((n = read_row(cell)) > 0) {
    filled = 0
    for (i = 1; i <= n; i++) {
      gsub(/^[ \t]+|[ \t]+$/, "", cell[i])
      if (cell[i] != "") filled = 1
    }
    if (!filled) continue
    if (!columns) {
      if ((columns = n) == 1) fail("the first row must be a header with commas between its names")
      for (i = 1; i <= n; i++) { name[i] = tolower(cell[i]); gsub(/ /, "_", name[i]) }
      print format_row(name, n)
      continue
    }
    if (n != columns) fail("the row has " n " cells and the header " columns)
    for (i = 1; i <= n; i++) cell[i] = tidy(name[i], cell[i])
    print format_row(cell, n)
    orders++
  }
  if (!orders) fail("the file holds no orders")
}

function tidy(column, text) {
  if (tolower(text) ~ /^(n\/a|null|-)?$/) return ""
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
