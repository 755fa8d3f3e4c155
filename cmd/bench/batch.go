package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// batchDefinition takes each file of an inbox through five stages and a gate.
func batchDefinition() string {
	definition := `
pipeline "batch" {}
gate "review" {
  for_each = stage.s1
  guards   = [stage.s3[each.key]]
  check "number" {
    value      = tonumber(file(stage.s3[each.key].made))
    fail_below = 0
  }
}
`
	keys, source := `fileset("inbox/*")`, "path = each.key"
	for i := 1; i <= 5; i++ {
		publish := ""
		if i == 5 {
			publish = `publish = "made/${basename(each.key)}"`
		}
		definition += fmt.Sprintf("stage \"s%[1]d\" {\n  for_each = %[2]s\n  input \"source\" { %[3]s }\n"+
			"  output \"made\" {\n    file = \"%[1]d.txt\"\n    %[4]s\n  }\n  run = \"cp ${input.source} ${output.made}\"\n}\n", i, keys, source, publish)
		keys, source = "stage.s1", fmt.Sprintf("from = stage.s%d[each.key].made", i)
	}
	return definition
}

// batches shows how baton's time and memory grow with the items of a batch.
func (s settings) batches(baton string) error {
	printRow([]string{"items", "first run", "peak memory", "nothing to do", "peak memory"})
	printRow([]string{"---", "---", "---", "---", "---"})
	for _, items := range []int{int(1000 * s.scale), int(10_000 * s.scale)} {
		dir, err := s.layBatch(items)
		if err != nil {
			return err
		}
		row := []string{strconv.Itoa(items)}
		for range 2 {
			command := exec.Command(baton, "run", "-C", dir, "-j", strconv.Itoa(s.jobs))
			syscall.Sync()
			start := time.Now()
			if err := command.Run(); err != nil {
				return fmt.Errorf("a batch of %d: %w", items, err)
			}
			row = append(row, fmt.Sprintf("%.2f s", time.Since(start).Seconds()), fmt.Sprintf("%d MB", peakBytes(command.ProcessState)/1e6))
		}
		if made, _ := os.ReadDir(filepath.Join(dir, "made")); len(made) != items {
			return fmt.Errorf("a batch of %d published %d files", items, len(made))
		}
		printRow(row)
	}
	return nil
}

func (s settings) layBatch(items int) (string, error) {
	dir := filepath.Join(s.root, "batch"+strconv.Itoa(items))
	err := os.MkdirAll(filepath.Join(dir, "inbox"), 0o777)
	for i := 0; i < items && err == nil; i++ {
		err = os.WriteFile(filepath.Join(dir, "inbox", strconv.Itoa(i)), []byte(strconv.Itoa(i)), 0o666)
	}
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, "baton.hcl"), []byte(batchDefinition()), 0o666)
}

func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}
