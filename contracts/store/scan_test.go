package store_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"baton/contracts"
	_ "baton/contracts/seeded"
	"baton/contracts/store"
	"baton/contracts/store/storetest"
)

var (
	must  = storetest.Must
	write = storetest.Write
	read  = storetest.Read
)

type fixture struct {
	*store.Store
	t     testing.TB
	dir   string
	cache *storetest.Cache
}

func setUp(t testing.TB) fixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	cache := &storetest.Cache{}
	return fixture{store.New(dir+"/state", cache), t, dir, cache}
}

func (f fixture) scan(path string) contracts.Content {
	f.t.Helper()
	content, err := f.Scan(f.t.Context(), path)
	must(f.t, err)
	return content
}

func describe(content contracts.Content) string {
	var entries []string
	for _, entry := range content.Manifest {
		entries = append(entries, entry.Path+":"+string(entry.Mode))
	}
	return strings.Join(entries, " ")
}

func TestDigestIsThatOfTheBytesAtEverySize(t *testing.T) {
	f := setUp(t)
	for _, size := range []int{0, 1, 256<<10 + 1, 4 << 20, 4<<20 + 1, 8 << 20, 9<<20 + 7} {
		text := strings.Repeat("0123456", size/7+1)[:size]
		if got := f.scan(write(t, f.dir, "a", text)); got.Digest != contracts.DigestOf([]byte(text)) || got.Manifest.Size() != int64(size) {
			t.Errorf("wrong content for %d bytes", size)
		}
	}
}

func TestScanCreatesNothing(t *testing.T) {
	f := setUp(t)
	write(t, f.dir, "a", "x")
	f.scan(f.dir)
	_, err := f.Locked(contracts.Digest{1})
	must(t, err)
	if _, err := os.Stat(f.Dir()); err == nil {
		t.Error("the state folder was created")
	}
}

func TestFolderManifest(t *testing.T) {
	f := setUp(t)
	for _, name := range []string{"a", "sub/b", ".env", "sub/.env", ".git/HEAD", "sub/.baton/x", "state/x"} {
		write(t, f.dir, name, "x")
	}
	write(t, f.dir, "run", "#!/bin/sh")
	outside := filepath.Dir(write(t, t.TempDir(), "c", "x"))
	for name, target := range map[string]string{"sub/inside": "../a", "out": outside, "absolute": f.dir + "/a", "round": "../" + filepath.Base(f.dir) + "/a"} {
		must(t, os.Symlink(target, f.dir+"/"+name))
	}
	want := ".:folder a:file absolute:file out:folder out/c:file round:file run:executable sub:folder sub/b:file sub/inside:link"
	before := f.scan(f.dir)
	if got := describe(before); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	write(t, outside, "c", "y")
	if f.scan(f.dir).Digest == before.Digest {
		t.Error("a change to a linked file went unnoticed")
	}
}

func TestWhatHasNoContentIsRefused(t *testing.T) {
	for want, create := range map[string]func(path string) error{
		"does not exist": func(path string) error { return os.Symlink("nowhere", path) },
		"loop of links":  func(path string) error { return os.Symlink("x", path) },
		"leads back":     func(path string) error { return os.Symlink(filepath.Dir(path), path) },
		"FIFO":           func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"device":         func(path string) error { return os.Symlink("/dev/zero", path) },
	} {
		f := setUp(t)
		must(t, create(f.dir+"/x"))
		for _, path := range []string{f.dir, f.dir + "/x"} {
			_, err := f.Scan(t.Context(), path)
			if !errors.Is(err, store.ErrNotContent) || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v", want, err)
			}
		}
	}
}

func TestAbsenceIsErrNotExist(t *testing.T) {
	f := setUp(t)
	for _, path := range []string{f.dir + "/none", write(t, f.dir, "file", "x") + "/below"} {
		if _, err := f.Scan(t.Context(), path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestEditsThatKeepSizeAndTimeAreNoticed(t *testing.T) {
	f := setUp(t)
	info, err := os.Stat(write(t, f.dir, "a", ""))
	must(t, err)
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab")), 3, 3, 3).Draw(r, "text")
		path := write(t, f.dir, "a", text)
		must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
		if f.scan(path).Digest != contracts.DigestOf([]byte(text)) {
			r.Fatal("stale digest")
		}
	})
}

func TestLargeFileJustWrittenIsHashedOnce(t *testing.T) {
	f := setUp(t)
	path := write(t, f.dir, "a", strings.Repeat("x", 5<<20))
	var scans sync.WaitGroup
	for range 8 {
		scans.Go(func() {
			if _, err := f.Scan(t.Context(), path); err != nil {
				t.Error(err)
			}
		})
	}
	scans.Wait()
	if !f.cache.Knows(path) || f.cache.Stored() != 1 {
		t.Errorf("cached: %v, hashed %d times", f.cache.Knows(path), f.cache.Stored())
	}
}

func TestScanCanBeCancelled(t *testing.T) {
	f := setUp(t)
	path := write(t, f.dir, "a", "")
	must(t, os.Truncate(path, 1<<40))
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := f.Scan(ctx, path); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGlob(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	top := t.TempDir()
	root := top + "/[root]*"
	for _, name := range []string{"a.txt", "b.md", "d/c.txt", "d/e/f.txt", ".env", "d/.env", ".git/x.txt", ".baton/x.txt", "state/x.txt",
		"u/" + decomposed + "/" + decomposed + ".srt", "../shared/s.sh", "[x].csv"} {
		write(t, root, name, "x")
	}
	for name, target := range map[string]string{"d/up": "..", "dangling.txt": "none", "linked": "../shared", "peek": "state"} {
		must(t, os.Symlink(target, root+"/"+name))
	}
	for pattern, want := range map[string][]string{
		"*.txt":                          {"a.txt"},
		"./d/*":                          {"d/c.txt"},
		"**/*.txt":                       {"a.txt", "d/c.txt", "d/e/f.txt"},
		"{d/e,.}/f.txt":                  {"d/e/f.txt"},
		"*/*.sh":                         {"linked/s.sh"},
		"../shared/*":                    {"../shared/s.sh"},
		top + "/shared/*":                {top + "/shared/s.sh"},
		`\[x\].csv`:                      {"[x].csv"},
		"u/" + composed + "/caf?.srt":    {"u/" + decomposed + "/" + decomposed + ".srt"},
		"u/*/" + composed + ".{srt,vtt}": {"u/" + decomposed + "/" + decomposed + ".srt"},
		"**/.env":                        nil,
		".git/*":                         nil,
		"state/*":                        nil,
		"none/*":                         nil,
		"a.txt/*":                        nil,
	} {
		if got, err := store.Glob(root, pattern, root+"/state"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
	if _, err := store.Glob(root, "[a"); err == nil {
		t.Error("an unclosed bracket was accepted")
	}
}

func BenchmarkScanUncached(b *testing.B) {
	f := setUp(b)
	path := write(b, f.dir, "a", strings.Repeat("x", 256<<20))
	b.SetBytes(256 << 20)
	for b.Loop() {
		_, err := store.New(f.Dir(), &storetest.Cache{}).Scan(b.Context(), path)
		must(b, err)
	}
}
