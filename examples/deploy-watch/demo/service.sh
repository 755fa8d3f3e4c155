# A simulated service. After a deploy it is starting for two probes and then hangs.
# After a restart it is starting for one probe and then healthy. Its whole state is the file events.
set -eu
events=$(dirname "$0")/events

case ${1-} in
deploy) : > "$events" ;;
restart) echo restart >> "$events" ;;
state)
  echo probe >> "$events"
  awk '
    $1 == "restart" { restarted = 1; probes = 0 }
    $1 == "probe" { probes++ }
    END {
      if (restarted) print (probes <= 1 ? "starting" : "healthy")
      else print (probes <= 2 ? "starting" : "hung")
    }' "$events"
  ;;
*)
  echo "usage: service.sh deploy|restart|state" >&2
  exit 2
  ;;
esac
