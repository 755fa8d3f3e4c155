# hook.sh VIDEO WORDS PASSAGES SOUND
# Chooses the passages, and saves their uncut sound for the review to hold the cut against.
source scripts/lib/common.sh
program hook "$2" "$(seconds_of "$1")" >"$3"
splice sound "$1" "$3" anull
ff "${spliced[@]}" -map '[out]' -compression_level 0 "$4"
