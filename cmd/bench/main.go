// Command bench times baton beside the other runners that are installed, on the same work.
//
//	go build ./cmd/baton && go run ./cmd/bench -baton ./baton
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

type settings struct {
	jobs, repeats int
	scale         float64
	only          *regexp.Regexp
	root          string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var s settings
	baton := flag.String("baton", "baton", "the baton `program` to time")
	only := flag.String("only", "", "time only the work whose name matches this `pattern`")
	batch := flag.Bool("batch", false, "time baton alone, on a small and a large batch")
	flag.IntVar(&s.jobs, "j", runtime.NumCPU(), "jobs at once, for every tool")
	flag.IntVar(&s.repeats, "repeats", 5, "runs of each tool on each piece of work; the median is shown")
	flag.Float64Var(&s.scale, "scale", 1, "multiply every count and size by this")
	flag.Parse()
	if s.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	if *baton, err = exec.LookPath(*baton); err != nil {
		return fmt.Errorf("%w; build it, and name it with -baton", err)
	}
	if *baton, err = filepath.Abs(*baton); err != nil {
		return err
	}
	if s.root, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(s.root)
	if *batch {
		return s.batches(*baton)
	}

	installed := slices.DeleteFunc(tools(*baton), func(t tool) bool {
		_, err := exec.LookPath(t.program)
		return err != nil
	})
	header := []string{"work"}
	for _, t := range installed {
		header = append(header, t.name)
	}
	printRow(append(header, "bare commands", "baton's own time per stage"))
	printRow(slices.Repeat([]string{"---"}, len(header)+2))
	for _, w := range workloads(s.scale) {
		if !s.only.MatchString(w.name) {
			continue
		}
		row, err := s.compare(w, installed)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printRow(append([]string{w.name}, row...))
	}
	return nil
}

func printRow(cells []string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
