package script

import (
	"slices"
	"strings"
)

func isShell(program string) bool {
	switch program {
	case "sh", "bash", "rbash", "dash", "ash", "ksh", "mksh", "zsh", "yash", "fish", "csh", "tcsh":
		return true
	}
	return false
}

// isWrapper reports whether a program runs a command that is given among its arguments.
func isWrapper(program string) bool {
	switch program {
	case "busybox", "caffeinate", "chroot", "chrt", "doas", "docker", "env", "exec", "find", "flock", "gtimeout",
		"ionice", "kubectl", "nice", "nohup", "nsenter", "parallel", "podman", "runuser", "script", "setsid", "ssh",
		"sshpass", "stdbuf", "strace", "su", "sudo", "taskset", "time", "timeout", "unshare", "watch", "xargs":
		return true
	}
	return false
}

// programUses says which arguments end up as code in a shell that the command starts.
// It does not learn each wrapper's options: it looks at every word that could be the wrapped program.
func programUses(args []argument) []use {
	if len(args) == 0 || args[0].is("echo", "printf", "grep") {
		return nil
	}
	var uses []use
	wrapped := isWrapper(args[0].program())
	joined := false // every later word is known to be joined into a script
	for start := range args {
		// Any program may run "sh -c CODE". Elsewhere than after a wrapper, a lone "sh" is only a word.
		runs := start == 0 || wrapped
		program := args[start].program()
		if (!runs || joined) && !isShell(program) {
			continue
		}
		for _, u := range directUses(program, args[start:]) {
			if u.index != standardInput {
				u.index += start
			} else if !runs {
				continue
			}
			uses = append(uses, u)
			joined = joined || u == use{len(args) - 1, asRemoteWord}
			if u.role == asCode && wrapped && strings.Contains(args[u.index].text, "{}") {
				uses = append(uses, pastedUses(args[:start])...)
			}
		}
	}
	return uses
}

// pastedUses covers find and xargs, which paste what they find or read over each {} in the code.
func pastedUses(wrapper []argument) []use {
	switch {
	case slices.ContainsFunc(wrapper, func(a argument) bool { return a.program() == "xargs" }):
		return []use{{standardInput, asInput}}
	case len(wrapper) > 0 && wrapper[0].program() == "find":
		end := slices.IndexFunc(wrapper, argument.isOption)
		return usesFrom(wrapper[:max(end, 0)], 1, asCode)
	}
	return nil
}

func directUses(program string, args []argument) []use {
	switch program {
	case "su", "runuser", "flock", "script":
		uses := codeOption(args, "-c", "--command")
		if program == "su" && len(uses) == 0 {
			return []use{{standardInput, asInput}}
		}
		return uses
	case "sudo":
		if _, first := options(args, "CDghpRTu"); first == len(args) {
			return []use{{standardInput, asInput}} // sudo -s or -i
		}
	case "env":
		given, first := options(args, "CSu")
		return append(given.uses('S', asCode), codeOption(args[:min(first+1, len(args))], "--split-string")...)
	case "watch":
		_, first := options(args, "nq")
		return usesFrom(args, first, asRemoteWord)
	case "parallel":
		_, first := options(args, "aIjnNPS")
		if end := slices.IndexFunc(args, func(a argument) bool { return strings.HasPrefix(a.text, ":::") }); end > first {
			args = args[:end] // it quotes the arguments that follow, but not its command
		}
		return usesFrom(args, first, asRemoteWord)
	case "ssh":
		return sshUses(args)
	}
	if isShell(program) {
		return shellUses(args)
	}
	return nil
}

// codeOption finds the value of an option that holds code, wherever it stands.
func codeOption(args []argument, names ...string) []use {
	var uses []use
	for i := 1; i < len(args); i++ {
		if args[i-1].is(names...) || slices.ContainsFunc(names, func(n string) bool { return strings.HasPrefix(args[i].text, n) }) {
			uses = append(uses, use{i, asCode})
		}
	}
	return uses
}

func sshUses(args []argument) []use {
	const withValue = "BbcDEeFIiJLlmOoPpQRSWw"
	_, host := options(args, withValue)
	if host == len(args) {
		return nil
	}
	_, command := options(args[host:], withValue)
	if host+command == len(args) {
		return []use{{standardInput, asRemoteWord}}
	}
	return usesFrom(args, host+command, asRemoteWord)
}

// shellUses finds where a shell takes its code from.
func shellUses(args []argument) []use {
	var letters string
	i := 1
	for ; i < len(args) && (args[i].isOption() || strings.HasPrefix(args[i].text, "+") || args[i].is("-")); i++ {
		arg := args[i]
		if arg.is("--", "-") {
			i++
			break
		}
		switch {
		case strings.HasPrefix(arg.text, "--command"):
			letters += "c"
		case arg.is("--rcfile", "--init-file"):
			i++
		case !strings.HasPrefix(arg.text, "--"):
			letters += arg.text
			i += strings.Count(strings.ToLower(arg.text), "o") // -o and -O each take the next word
		}
		if !arg.complete && strings.Contains(letters, "c") {
			return []use{{min(i, len(args)-1), asCode}}
		}
	}
	switch {
	case i < len(args) && strings.Contains(letters, "c"):
		return []use{{i, asCode}}
	case i >= len(args) || strings.Contains(letters, "s"):
		return []use{{standardInput, asInput}}
	}
	return scriptUses(args, i)
}

// scriptUses covers the argument that names a script. A file's name is data, but a stream is the script itself.
func scriptUses(args []argument, index int) []use {
	switch arg := args[index]; {
	case arg.stream:
		return []use{{index, asInput}}
	case arg.is("/dev/stdin") || strings.HasPrefix(arg.text, "/dev/fd/") || strings.HasPrefix(arg.text, "/proc/self/fd/"):
		return []use{{standardInput, asInput}}
	}
	return nil
}
