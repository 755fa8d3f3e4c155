# steps prints an ffmpeg expression that gives value[i] once clock has reached from[i].
# It is a balanced tree, so a thousand steps cost ten comparisons a frame.
function steps(clock, from, value, first, last,    middle) {
  if (first == last) {
    printf "%s", value[first]
    return
  }
  middle = int((first + last + 1) / 2)
  printf "if(lt(%s,%.3f),", clock, from[middle]
  steps(clock, from, value, first, middle - 1)
  printf ","
  steps(clock, from, value, middle, last)
  printf ")"
}
