package measure

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"baton/contracts"
)

// scanner digests whole files, and then calls after if it is set.
type scanner struct{ after func() }

func (s scanner) Scan(_ context.Context, path string) (contracts.Content, error) {
	data, err := os.ReadFile(path)
	if s.after != nil {
		s.after()
	}
	return contracts.Content{Digest: contracts.DigestOf(data)}, err
}

type cache struct {
	mu     sync.Mutex
	values map[contracts.Key][]byte
	writes int
}

func newCache() *cache { return &cache{values: map[contracts.Key][]byte{}} }

func (c *cache) Measurement(key contracts.Key) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, ok := c.values[key]
	return value, ok
}

func (c *cache) RememberMeasurement(key contracts.Key, value []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[key] = value
	c.writes++
}

func write(t *testing.T, name, content string) File {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return File{Path: path, Label: "stage.s.out"}
}

func take[T any](t *testing.T, name string, files ...File) T {
	t.Helper()
	value, err := NewMeter(scanner{}, nil).Take(t.Context(), name, files, nil)
	var result T
	if err == nil {
		err = json.Unmarshal(value, &result)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// refuses wants an error that starts with the last file's label and holds want.
func refuses(t *testing.T, want, name string, files ...File) {
	t.Helper()
	last := files[len(files)-1]
	value, err := NewMeter(scanner{}, nil).Take(t.Context(), name, files, nil)
	if err == nil || !strings.HasPrefix(err.Error(), last.Label+": ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), last.Path) {
		t.Errorf("%s gave %s, %v; want an error with the label and %q", name, value, err, want)
	}
}

func TestMeasuresOnceForGivenContents(t *testing.T) {
	c := newCache()
	meter := NewMeter(scanner{}, c)
	var group sync.WaitGroup
	for range 8 {
		copied := write(t, "t.csv", "a,b\n"+strings.Repeat("1,2\n", 5000))
		group.Go(func() {
			if value, err := meter.Take(t.Context(), "table", []File{copied}, nil); err != nil || !strings.Contains(string(value), `"rows":5000`) {
				t.Errorf("got %s, %v", value, err)
			}
		})
	}
	group.Wait()
	if c.writes != 1 {
		t.Errorf("measured %d times", c.writes)
	}
}

func TestCacheOutlastsTheMeter(t *testing.T) {
	c, files := newCache(), []File{write(t, "t.csv", "a,b\n1,2\n")}
	for _, step := range []struct {
		name   string
		before func()
		writes int
	}{
		{"first", func() {}, 1},
		{"again", func() {}, 1},
		{"damaged entry", func() {
			for key := range c.values {
				c.values[key] = []byte("{")
			}
		}, 2},
		{"other contents", func() { files[0] = write(t, "t.csv", "a,b\n1,3\n") }, 3},
	} {
		step.before()
		if _, err := NewMeter(scanner{}, c).Take(t.Context(), "table", files, nil); err != nil || c.writes != step.writes {
			t.Errorf("%s: %d writes, %v", step.name, c.writes, err)
		}
	}
}

func TestFileThatChangesIsNotRemembered(t *testing.T) {
	c, file := newCache(), write(t, "t.csv", "a,b\n1,2\n")
	grow := func() { _ = os.WriteFile(file.Path, []byte("a,b\n1,2\n3,4\n"), 0o644) }
	meter := NewMeter(scanner{after: sync.OnceFunc(grow)}, c)
	if _, err := meter.Take(t.Context(), "table", []File{file}, nil); err != nil || c.writes != 0 {
		t.Fatalf("%d writes, %v", c.writes, err)
	}
	value, err := meter.Take(t.Context(), "table", []File{write(t, "t.csv", "a,b\n1,2\n")}, nil)
	if err != nil || !strings.HasPrefix(string(value), `{"rows":1,`) {
		t.Errorf("the first contents gave %s, %v", value, err)
	}
}

func TestCostlyFieldsOnlyWhenWanted(t *testing.T) {
	meter := NewMeter(scanner{}, newCache())
	table, subtitles := write(t, "t.csv", "a,b\n1,2\n"), write(t, "s.srt", cleanSRT)
	for _, tc := range []struct {
		name   string
		file   File
		fields []string
		field  string
		times  int
	}{
		{"table", table, []string{"rows"}, "duplicate_rate", 0},
		{"table", table, []string{"duplicate_rate"}, "duplicate_rate", 1},
		{"table", table, []string{"duplicate_rate"}, "outlier_rate", 0},
		{"table", table, []string{"columns", "duplicate_rate"}, "duplicate_rate", 3},
		{"table", table, nil, "outlier_rate", 3},
		{"subtitles", subtitles, []string{}, "cues", 0},
		{"subtitles", subtitles, []string{"cues"}, "cues", 1},
	} {
		value, err := meter.Take(t.Context(), tc.name, []File{tc.file}, tc.fields)
		if err != nil || strings.Count(string(value), tc.field) != tc.times {
			t.Errorf("%v: want %s %d times in %s, %v", tc.fields, tc.field, tc.times, value, err)
		}
	}
}

func TestMissingFFmpegSaysWhatToInstall(t *testing.T) {
	file, broken := write(t, "a.mp4", "x"), t.TempDir()
	for _, tool := range []string{"ffmpeg", "ffprobe"} {
		if err := os.WriteFile(filepath.Join(broken, tool), []byte("#!/bin/sh\necho no libavcodec >&2\nexit 127\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{t.TempDir(), broken} {
		t.Setenv("PATH", path)
		for _, name := range []string{"media", "loudness", "energy"} {
			c := newCache()
			_, err := NewMeter(scanner{}, c).Take(t.Context(), name, []File{file}, nil)
			if _, ok := errors.AsType[*ToolError](err); !ok || !strings.Contains(err.Error(), "apt install ffmpeg") || c.writes != 0 {
				t.Errorf("%s: %v, %d writes", name, err, c.writes)
			}
		}
	}
}

func TestWrongArguments(t *testing.T) {
	refuses(t, "no such file", "table", File{Path: filepath.Join(t.TempDir(), "gone"), Label: "gone.csv"})
	refuses(t, "not a folder", "table", File{Path: t.TempDir(), Label: "data"})
	for _, name := range []string{"lost_edits", "volume"} {
		if _, err := NewMeter(scanner{}, nil).Take(t.Context(), name, []File{write(t, "a", "a")}, nil); err == nil {
			t.Errorf("%s of one file gave no error", name)
		}
	}
}

func TestResultsHaveOneNameForEachField(t *testing.T) {
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Slice, reflect.Map:
			check(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" || name != field.Tag.Get("cty") {
					t.Errorf("%s.%s has the tags %s", typ, field.Name, field.Tag)
				}
				check(field.Type)
			}
		}
	}
	for _, m := range All() {
		check(reflect.TypeOf(m.Result))
	}
}
