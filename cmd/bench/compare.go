package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// compare times each tool on the workload and gives a row of the table. The tools take turns, so that drift hits all alike.
func (s settings) compare(w workload, tools []tool) ([]string, error) {
	times := make([][]time.Duration, len(tools)+1) // the last is for the bare commands
	dirs := make([]string, len(tools))
	for repeat := range s.repeats {
		for i, t := range tools {
			var err error
			if dirs[i] == "" || !w.warm {
				if dirs[i], err = s.prepare(w, t); err != nil {
					return nil, err
				}
			}
			if w.change != nil {
				if err := w.change(filepath.Join(dirs[i], w.steps[0].from), repeat); err != nil {
					return nil, err
				}
			}
			took, err := s.time(w, t, dirs[i])
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
		if !w.warm {
			took, err := s.timeBare(w)
			if err != nil {
				return nil, err
			}
			times[len(tools)] = append(times[len(tools)], took)
		}
	}
	for _, dir := range dirs {
		os.RemoveAll(dir)
	}
	return s.row(w, times), nil
}

func (s settings) row(w workload, times [][]time.Duration) []string {
	baton := median(times[0])
	row := []string{fmt.Sprintf("%.3f", baton)}
	for _, other := range times[1:] {
		cell := ""
		if len(other) > 0 {
			cell = fmt.Sprintf("%.3f (%.2f×)", median(other), median(other)/baton)
		}
		row = append(row, cell)
	}
	bare := times[len(times)-1]
	if len(bare) == 0 {
		return append(row, "")
	}
	// With several jobs, each of them has lost this much time.
	lost := baton - median(bare)
	if !w.chain {
		lost *= float64(s.jobs)
	}
	return append(row, fmt.Sprintf("%.2f ms", 1000*lost/float64(len(w.steps))))
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}

func (s settings) layOut(w workload) (string, error) {
	dir, err := os.MkdirTemp(s.root, "")
	if err != nil {
		return "", err
	}
	return dir, w.lay(dir)
}

func (s settings) prepare(w workload, t tool) (string, error) {
	dir, err := s.layOut(w)
	if err != nil {
		return "", err
	}
	var definition strings.Builder
	t.define(&definition, w)
	if err := os.WriteFile(filepath.Join(dir, t.file), []byte(definition.String()), 0o666); err != nil || !w.warm {
		return dir, err
	}
	_, err = s.time(w, t, dir)
	return dir, err
}

// time runs the tool once, and checks that it left the right files.
func (s settings) time(w workload, t tool, dir string) (time.Duration, error) {
	command := exec.Command(t.program, t.args(strconv.Itoa(s.jobs))...)
	command.Dir = dir
	syscall.Sync() // so that no tool pays for what another wrote
	start := time.Now()
	output, err := command.CombinedOutput()
	took := time.Since(start)
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", t.name, err, output[max(0, len(output)-2000):])
	}
	for _, source := range w.sources() {
		made := source.to
		if w.chain {
			made = w.steps[len(w.steps)-1].to
		}
		want, got := head(filepath.Join(dir, source.from)), head(filepath.Join(dir, made))
		if len(want) == 0 || !bytes.Equal(got, want) {
			return 0, fmt.Errorf("%s did not make %s from %s", t.name, made, source.from)
		}
	}
	return took, nil
}

func head(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 1024)) // a short read fails the comparison
	return text
}

// timeBare starts the workload's commands and does nothing else: the floor for any runner.
func (s settings) timeBare(w workload) (time.Duration, error) {
	dir, err := s.layOut(w)
	if err != nil {
		return 0, err
	}
	program, err := exec.LookPath(w.command[0])
	if err != nil {
		return 0, err
	}
	var group errgroup.Group
	if group.SetLimit(s.jobs); w.chain {
		group.SetLimit(1)
	}
	syscall.Sync()
	start := time.Now()
	for _, step := range w.steps {
		group.Go(func() error {
			command := exec.Command(program, append(slices.Clone(w.command[1:]), step.from, step.to)...)
			command.Dir = dir
			return command.Run()
		})
	}
	err = group.Wait()
	return time.Since(start), err
}
