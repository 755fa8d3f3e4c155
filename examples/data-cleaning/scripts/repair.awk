# Makes the repairs that are switched on: drop_repeats, fill_cities, convert_cents.
BEGIN {
  columns = read_row(cell)
  for (i = 1; i <= columns; i++) at[cell[i]] = i
  print format_row(cell, columns)

  while (read_row(cell)) {
    rows++
    for (i = 1; i <= columns; i++) table[rows, i] = cell[i]
    learn_city(cell[at["customer"]], cell[at["city"]])
  }

  for (r = 1; r <= rows; r++) {
    for (i = 1; i <= columns; i++) cell[i] = table[r, i]
    if (fill_cities && cell[at["city"]] == "") cell[at["city"]] = city_of[cell[at["customer"]]]
    cents = sprintf("%.2f", cell[at["quantity"]] * cell[at["price"]] * 100)
    if (convert_cents && cell[at["total"]] == cents) cell[at["total"]] = sprintf("%.2f", cents / 100)
    row = format_row(cell, columns)
    if (!drop_repeats || !seen[row]++) print row
  }
}

# A customer who has ordered from two cities gets none: a gap is better than a guess.
function learn_city(customer, city) {
  if (city == "") return
  if (customer in city_of && city_of[customer] != city) city = ""
  city_of[customer] = city
}
