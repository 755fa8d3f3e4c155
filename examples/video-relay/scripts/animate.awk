# animate SUBTITLES prints an ASS script with the subtitles, a title that drops in, and a progress bar.
BEGIN {
  # The script's shorter side is 1080 units, whatever the picture's size.
  unit = min(ENVIRON["WIDTH"] + 0, ENVIRON["HEIGHT"] + 0) / 1080
  width = int(ENVIRON["WIDTH"] / unit)
  height = int(ENVIRON["HEIGHT"] / unit)
  upright = height > width # phones lay their own buttons over the top and bottom
  accent = "&H00" substr(ENVIRON["ACCENT"], 6, 2) substr(ENVIRON["ACCENT"], 4, 2) substr(ENVIRON["ACCENT"], 2, 2)
  duration = ENVIRON["LENGTH"] + 0

  printf "[Script Info]\nScriptType: v4.00+\nPlayResX: %d\nPlayResY: %d\nScaledBorderAndShadow: yes\nYCbCr Matrix: None\n\n", width, height
  print "[V4+ Styles]"
  print "Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BackColour, Bold, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, ScaleX, ScaleY"
  printf "Style: Speech,%s,%d,&H00FFFFFF,&H00141414,&H90000000,-1,1,5,2,2,50,50,%d,100,100\n", ENVIRON["FONT"], upright ? 76 : 68, height * (upright ? 0.2 : 0.075)
  printf "Style: Title,%s,72,&H00141414,&HFF000000,%s,-1,4,0,20,8,80,80,0,100,100\n", ENVIRON["FONT"], accent
  printf "Style: Bar,%s,20,%s,&H00000000,&H00000000,0,1,0,0,7,0,0,0,100,100\n", ENVIRON["FONT"], accent
  print "\n[Events]\nFormat: Layer, Start, End, Style, Text"

  n = read_cues(ARGV[1], from, to, text)
  for (i = 1; i <= n; i++) show(from[i], to[i], "Speech", "{\\fscx94\\fscy94\\t(0,90,\\fscx100\\fscy100)}" literal(text[i]))
  if (ENVIRON["TITLE"] != "") {
    top = height * (upright ? 0.1 : 0.06)
    show(0, min(3, duration), "Title", sprintf("{\\move(%d,%d,%d,%d,0,250)\\fad(150,150)}", width / 2, top - 40, width / 2, top) literal(ENVIRON["TITLE"]))
  }
  show(0, duration + 1, "Bar", sprintf("{\\move(%d,%d,0,%d,0,%d)\\p1}m 0 0 l %d 0 %d 14 0 14", -width, height - 12, height - 12, duration * 1000, width, width))
}

function show(from, to, style, text) { print "Dialogue: 0," clock(from) "," clock(to) "," style "," text }

function clock(t) { return substr(stamp(t), 1, length(stamp(t)) - 1) }

# ASS cannot escape a backslash, but an invisible word joiner after it keeps it from starting a code.
function literal(s) {
  s = swap(swap(s, "\r", ""), "\\", "\\\342\201\240")
  return swap(swap(swap(s, "{", "\\{"), "}", "\\}"), "\n", "\\N")
}
