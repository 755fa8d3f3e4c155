# camera SUBTITLES prints a filter that eases in and out by turns as phrases begin, or nothing if there is no move.
BEGIN {
  n = read_cues(ARGV[1], from, to, text)
  shots = 1
  at[1] = closeness[1] = 0
  for (i = 1; i <= n; i++) {
    if (from[i] - at[shots] < ENVIRON["SHOT"] + 0 || to[n] - from[i] < 1) continue
    at[++shots] = from[i]
    closeness[shots] = sprintf("(1%scos(PI*min(1,(it-%.3f)/0.3)))/2", shots % 2 ? "+" : "-", from[i])
  }
  if (shots == 1 || ENVIRON["ZOOM"] == 1) exit
  printf "zoompan=z='1+%s*", ENVIRON["ZOOM"] - 1
  steps("it", at, closeness, 1, shots)
  # The eyes are about a third of the way down.
  printf "':x='(iw-iw/zoom)/2':y='(ih-ih/zoom)/3':d=1:s=%dx%d:fps=%d\n", ENVIRON["WIDTH"], ENVIRON["HEIGHT"], ENVIRON["FPS"]
}
