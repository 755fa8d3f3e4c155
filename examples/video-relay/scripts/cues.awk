# cues PIECES PASSAGES WORDS prints subtitles on the timeline of the cut.
BEGIN {
  width = ENVIRON["CUE_COLUMNS"] + 0
  lines = ENVIRON["CUE_LINES"] + 0
  while ((getline < ARGV[1]) > 0) {
    piece_from[++pieces] = $1 + 0
    piece_to[pieces] = $2 + 0
    piece_at[pieces] = placed + 0
    placed += $2 - $1
    if (!($3 in first_piece)) first_piece[$3] = pieces
    last_piece[$3] = pieces
  }
  total = read_cues(ARGV[3], from, to, text)
  while ((getline < ARGV[2]) > 0) if (++passage in first_piece) place_words($1 + 0, $2 + 0)
  start[n + 1] = placed / ENVIRON["TEMPO"]

  # A phrase ends at a pause, once it has been on screen long enough to be seen.
  first = 1
  for (i = 1; i <= n; i++) {
    if (i < n && !(pause[i + 1] && start[i + 1] - start[first] >= 0.7 * lines && start[n + 1] - start[i + 1] >= 0.7)) continue
    write_phrase(first, i)
    first = i + 1
  }
}

function place_words(passage_from, passage_to,    begun) {
  if (!w || passage_from < reached) w = 1
  reached = passage_to
  for (; w <= total && (from[w] + to[w]) / 2 < passage_to; w++) {
    if ((from[w] + to[w]) / 2 < passage_from) continue
    word[++n] = swap(text[w], "\n", " ")
    start[n] = in_cut(from[w])
    end[n] = in_cut(to[w])
    pause[n] = !begun++ || from[w] - to[w - 1] >= 0.3 || closing_marks(text[w - 1]) != ""
    breath[n] = min(0.15, max(0, from[w + 1] - to[w]))
    reach[n] = reach[n - 1] + columns(word[n]) + !starts_wide(word[n])
  }
}

function in_cut(t,    p) {
  for (p = first_piece[passage]; p < last_piece[passage] && piece_to[p] < t; p++) continue
  return (piece_at[p] + min(max(t, piece_from[p]), piece_to[p]) - piece_from[p]) / ENVIRON["TEMPO"]
}

# Cues of even length leave no word alone on the screen.
function write_phrase(first, last,    stop, middle, shown) {
  for (; first <= last; first = stop + 1) {
    stop = even_break(first, last, width * lines)
    middle = lines > 1 && reach[stop] - reach[first - 1] > width + 1 ? nearest(first, stop, 2) : stop
    shown = spell(first, middle) (middle < stop ? "\n" spell(middle + 1, stop) : "")
    write_cue(start[first], min(start[stop + 1], end[stop] + 1), shown)
  }
}

function even_break(first, last, room) { return nearest(first, last, int((reach[last] - reach[first - 1] - 2) / room) + 1) }

# nearest finds the word that ends the first of so many equal parts, give or take a word to break at a breath.
function nearest(first, last, parts,    goal, i, miss, least, best) {
  if (parts <= 1) return last
  goal = reach[first - 1] + (reach[last] - reach[first - 1]) / parts
  best = first
  for (i = first; i < last && reach[i - 1] <= goal; i++) {
    miss = max(reach[i] - goal, goal - reach[i]) - 50 * breath[i]
    if (i > first && miss >= least) continue
    best = i
    least = miss
  }
  return best
}

function spell(first, last,    out) {
  for (; first <= last; first++) out = join(out, word[first])
  return out
}
