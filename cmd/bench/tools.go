package main

import (
	"fmt"
	"strconv"
	"strings"
)

// tool is a runner, and how to tell it of a workload. Each writes every step out, and leaves its files under made/.
type tool struct {
	name, program, file string
	args                func(jobs string) []string
	define              func(b *strings.Builder, w workload)
}

func tools(baton string) []tool {
	return []tool{
		{"baton", baton, "baton.hcl", func(jobs string) []string { return []string{"run", "-j", jobs} }, defineBaton},
		{"go-task", "task", "Taskfile.yml", func(jobs string) []string { return []string{"-C", jobs} }, defineTask},
		{"doit", "doit", "dodo.py", func(jobs string) []string { return []string{"-n", jobs, "-P", "thread"} }, defineDoit},
		{"ninja", "ninja", "build.ninja", func(jobs string) []string { return []string{"-j", jobs} }, defineNinja},
		{"make", "make", "Makefile", func(jobs string) []string { return []string{"-r", "-j", jobs} }, defineMake},
	}
}

func (w workload) line(from, to string) string {
	return strings.Join(w.command, " ") + " " + from + " " + to
}

func (w workload) follows(i int) bool { return w.chain && i > 0 }

// defineBaton publishes only the files that no later step takes, since a result lives in the store.
func defineBaton(b *strings.Builder, w workload) {
	b.WriteString("pipeline \"bench\" {}\n")
	for i, s := range w.steps {
		source, publish := "path = "+strconv.Quote(s.from), "publish = "+strconv.Quote(s.to)
		if w.follows(i) {
			source = fmt.Sprintf("from = stage.s%d.made", i-1)
		}
		if w.chain && i < len(w.steps)-1 {
			publish = ""
		}
		fmt.Fprintf(b, "stage \"s%d\" {\n  input \"source\" { %s }\n  output \"made\" {\n    file = \"made.txt\"\n    %s\n  }\n  run = %q\n}\n",
			i, source, publish, w.line("${input.source}", "${output.made}"))
	}
}

func defineTask(b *strings.Builder, w workload) {
	var wanted []string
	b.WriteString("version: '3'\ntasks:\n")
	for i, s := range w.steps {
		fmt.Fprintf(b, "  s%d:\n    sources: [%s]\n    generates: [%s]\n    cmds: [%s]\n", i, s.from, s.to, w.line(s.from, s.to))
		if w.follows(i) {
			fmt.Fprintf(b, "    deps: [s%d]\n", i-1)
			wanted = nil
		}
		wanted = append(wanted, "s"+strconv.Itoa(i))
	}
	fmt.Fprintf(b, "  default:\n    deps: [%s]\n", strings.Join(wanted, ", "))
}

func defineDoit(b *strings.Builder, w workload) {
	b.WriteString("def task_make():\n")
	for i, s := range w.steps {
		fmt.Fprintf(b, "    yield {'name': '%d', 'file_dep': [%q], 'targets': [%q], 'actions': [%q.split()]}\n", i, s.from, s.to, w.line(s.from, s.to))
	}
}

func defineNinja(b *strings.Builder, w workload) {
	fmt.Fprintf(b, "rule make\n  command = %s\n", w.line("$in", "$out"))
	for _, s := range w.steps {
		fmt.Fprintf(b, "build %s: make %s\n", s.to, s.from)
	}
}

func defineMake(b *strings.Builder, w workload) {
	b.WriteString("all:")
	for _, s := range w.steps {
		b.WriteString(" " + s.to)
	}
	for _, s := range w.steps {
		fmt.Fprintf(b, "\n%s: %s\n\t%s", s.to, s.from, w.line("$<", "$@"))
	}
	b.WriteString("\n")
}
