# Ends baton's commands if baton dies. Standard input is a pipe that only baton holds open,
# descriptor 3 lists the running commands' process groups, and $1 starts each command's mark.
read -r farewell && exit 0

groups=
while read -r group; do
	groups="$groups ${group:+-$group}"
done <&3

marked() {
	grep -lsz "^$1" /proc/[0-9]*/environ | cut -d/ -f3
}

for signal in TERM KILL KILL; do
	for target in $groups $(marked "$1"); do
		kill -s "$signal" -- "$target"
	done
	if [ "$signal" = TERM ]; then sleep 0.2; fi
done
