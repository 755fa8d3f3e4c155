package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

// step makes one file from another.
type step struct{ from, to string }

// workload is a graph of steps, and the state in which a timed run finds it.
type workload struct {
	name  string
	steps []step
	chain bool
	size  int64 // of each source
	// command is the program and its options; the source and the target follow.
	command []string
	// warm says that the work has been done before, and change is what happens before each timed run.
	warm   bool
	change func(source string, serial int) error
}

func workloads(scale float64) []workload {
	count := func(n int) int { return max(1, int(float64(n)*scale)) }
	copies := func(name string, n int, warm bool, change func(string, int) error) workload {
		w := workload{name: fmt.Sprintf(name, n), size: 1 << 10, command: []string{"cp"}, warm: warm, change: change}
		for i := range n {
			w.steps = append(w.steps, step{fmt.Sprintf("src/%d.txt", i), fmt.Sprintf("made/%d.txt", i)})
		}
		return w
	}
	chain := copies("chain of %d, cold", count(200), false, nil)
	chain.chain = true
	for i := 1; i < len(chain.steps); i++ {
		chain.steps[i].from = chain.steps[i-1].to
	}
	large := func(name string, change func(string, int) error) workload {
		w := copies("%d", 1, true, change)
		w.size = int64(count(2048)) << 20
		w.name, w.command = fmt.Sprintf("%d MiB input, %s", w.size>>20, name), []string{"sh", "head.sh"}
		return w
	}
	return []workload{
		copies("%d stages, cold", count(1000), false, nil),
		chain,
		copies("%d stages, nothing to do", count(1000), true, nil),
		copies("%d stages, nothing to do", count(10_000), true, nil),
		copies("%d stages, one input changed", count(1000), true, rewrite),
		large("nothing to do", nil),
		large("only touched", touch),
		copies("%d stage, nothing to do", 1, true, nil),
	}
}

func rewrite(source string, serial int) error {
	return os.WriteFile(source, fmt.Appendf(nil, "%1024d", serial), 0o666)
}

func touch(source string, _ int) error { return os.Chtimes(source, time.Now(), time.Now()) }

func (w workload) sources() []step {
	if w.chain {
		return w.steps[:1]
	}
	return w.steps
}

// lay writes the workload's sources into dir, with the same bytes for every tool.
func (w workload) lay(dir string) error {
	for _, folder := range []string{"src", "made"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
			return err
		}
	}
	random := rand.NewChaCha8([32]byte{})
	for _, s := range w.sources() {
		file, err := os.Create(filepath.Join(dir, s.from))
		if err != nil {
			return err
		}
		_, err = io.CopyN(file, random, w.size)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "head.sh"), []byte(`head -c 1024 "$1" > "$2"`+"\n"), 0o666)
}
