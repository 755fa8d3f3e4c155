package process

import "golang.org/x/sys/unix"

const zombie = 5 // SZOMB

func (t *tree) candidates() []candidate {
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Geteuid())
	if err != nil && unix.Kill(-t.leader, 0) == nil {
		return []candidate{{pid: t.leader, proven: true}} // stands for its group
	}
	var found []candidate
	for _, process := range processes {
		if process.Proc.P_stat == zombie || process.Proc.P_starttime.Sec < t.started.Unix() {
			continue
		}
		pid := int(process.Proc.P_pid)
		session, _ := unix.Getsid(pid)
		arguments, _ := unix.SysctlRaw("kern.procargs2", pid) // the environment follows them
		found = append(found, candidate{pid, int(process.Eproc.Ppid), session == t.leader || t.isMarked(arguments)})
	}
	return found
}
