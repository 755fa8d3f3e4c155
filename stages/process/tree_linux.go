package process

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Process ids cannot have gone full circle within shortLife, so a young tree's all follow its leader's.
	shortLife = 500 * time.Millisecond
	// fewProcesses is the most ids worth trying one by one instead of listing /proc.
	fewProcesses = 1000
	// sweeps bounds the chase after processes that are born during a search.
	sweeps = 8

	kernelThreadFlag = 0x00200000
)

func (t *tree) candidates() []candidate {
	var found []candidate
	last, searched := lastPID(), t.leader-1
	young := last >= t.leader && last-t.leader < fewProcesses && time.Since(t.started) < shortLife
	if !young {
		entries, err := os.ReadDir("/proc")
		if err != nil && unix.Kill(-t.leader, 0) == nil {
			return []candidate{{pid: t.leader, proven: true}} // stands for its group
		}
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil {
				found = t.inspect(found, pid)
			}
		}
		searched, last = last, lastPID()
	}
	// A daemon's parent may fork and exit while the search is under way.
	for sweep := 0; sweep < sweeps && last > searched; sweep++ {
		for pid := searched + 1; pid <= last; pid++ {
			if session, err := unix.Getsid(pid); err == nil && (!young || session >= t.leader) {
				found = t.inspect(found, pid)
			}
		}
		searched, last = last, lastPID()
	}
	return found
}

// lastPID is the id of the newest process, or 0 if the kernel does not say.
func lastPID() int {
	fd, err := unix.Open("/proc/sys/kernel/ns_last_pid", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var text [16]byte
	n, _ := unix.Read(fd, text[:])
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(text[:max(n, 0)])))
	return pid
}

// inspect appends the process pid, unless it is dead or baton's own.
func (t *tree) inspect(found []candidate, pid int) []candidate {
	dir := "/proc/" + strconv.Itoa(pid)
	status, ok := readStatus(dir)
	switch {
	case !ok:
		return found
	case status.session == t.leader:
		return append(found, candidate{pid, status.parent, true})
	case status.parent == os.Getpid() && pid == status.session:
		return found // another command's leader
	}
	return append(found, candidate{pid, status.parent, t.isMarked(environment(dir)) || t.writesToStreams(dir)})
}

type status struct {
	parent, session int
	asleep          bool
}

// readStatus reads the stat file of a live user process; see proc_pid_stat(5).
func readStatus(dir string) (status, bool) {
	text, _ := os.ReadFile(dir + "/stat")
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) < 18 {
		return status{}, false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(string(fields[i]))
		return n
	}
	state, flags, threads := fields[0][0], number(6), number(17)
	dead := (state == 'Z' || state == 'X') && threads <= 1
	return status{number(1), number(3), state == 'S'}, !dead && flags&kernelThreadFlag == 0
}

// environment reads a process's variables. It has none for a moment while it starts another program.
func environment(dir string) []byte {
	for range 20 {
		status, alive := readStatus(dir)
		environ, err := os.ReadFile(dir + "/environ")
		if err != nil || len(environ) > 0 || !alive || status.asleep {
			return environ
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

func (t *tree) writesToStreams(dir string) bool {
	for _, fd := range []string{"/fd/1", "/fd/2"} {
		// The link is read first because a stat could hang on a file of a dead network mount.
		if target, _ := os.Readlink(dir + fd); len(target) > 0 && target[0] != '/' {
			if info, err := os.Stat(dir + fd); err == nil && (os.SameFile(info, t.streams[0]) || os.SameFile(info, t.streams[1])) {
				return true
			}
		}
	}
	return false
}
