# splice sound|picture PIECES FILTERS prints the filter graph that joins the pieces.
# Each stretch of pieces in recorded order is one input, listed in seeks.txt, so nothing waits in memory.
# Pieces lie on a grid of 10 ms. Sound is cut on that grid and each frame is placed by its own time, so neither drifts.
BEGIN {
  while ((getline < ARGV[2]) > 0) {
    if (n > 0 && $1 < end) finish_input()
    if (n == 0) origin = $1
    end = $2 + 0
    from[++n] = $1 - origin - 0.001
    wanted[n] = sprintf("lt(t,%.3f)", end - origin - 0.001)
    shift[n] = sprintf("%.2f", placed - ($1 - origin))
    placed += end - $1
  }
  finish_input()
  print labels (ARGV[1] == "sound" ? "concat=v=0:a=1:n=" : "interleave=n=") inputs "," ARGV[3] "[out]"
}

function finish_input() {
  printf "%.2f %.2f\n", origin, end - origin > "seeks.txt"
  if (ARGV[1] == "sound") {
    printf "[%d:a]asetpts=N/SR/TB,asetnsamples=480,aselect='", inputs
    steps("t", from, wanted, 1, n)
    printf "',asetpts=N/SR/TB"
  } else {
    printf "[%d:v]fps=%s:start_time=0,settb=AVTB,select='", inputs, ENVIRON["FPS"]
    steps("t", from, wanted, 1, n)
    printf "',setpts='(T+"
    steps("T", from, shift, 1, n)
    printf ")/TB'"
  }
  printf "[part%d];\n", inputs
  labels = labels "[part" (inputs++) "]"
  n = 0
}
