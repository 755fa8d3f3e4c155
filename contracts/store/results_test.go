package store_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"baton/contracts"
	"baton/contracts/store"
	"baton/contracts/store/storetest"
)

func (f fixture) put(path string) contracts.Content {
	f.t.Helper()
	content, err := f.Put(f.t.Context(), path, filepath.Base(path))
	must(f.t, err)
	return content
}

func TestPutThenGet(t *testing.T) {
	f := setUp(t)
	first := f.put(write(t, f.dir, "a.txt", "hello"))
	info, err := os.Stat(first.Path)
	must(t, err)
	if filepath.Base(first.Path) != contracts.DigestOf([]byte("hello")).String()[:40]+"-a.txt" || info.Mode()&0o222 != 0 || !f.cache.Knows(first.Path) {
		t.Errorf("stored as %s, %v, cached %v", first.Path, info.Mode(), f.cache.Knows(first.Path))
	}
	again, err := os.Stat(f.put(write(t, f.dir, "a.txt", "hello")).Path)
	if _, left := os.Stat(f.dir + "/a.txt"); err != nil || !os.SameFile(info, again) || left == nil {
		t.Error("equal content was not kept once")
	}
	if got, err := f.Get(t.Context(), "a.txt", first.Digest); err != nil || got.Path != first.Path {
		t.Errorf("got %v, %v", got, err)
	}
	if state, _ := os.Stat(f.Dir()); state.Mode().Perm() != 0o700 || read(t, f.Dir()+"/.gitignore") != "*\n" {
		t.Error("the state folder is not private and ignored")
	}
}

func TestDamageIsNoticedAndMended(t *testing.T) {
	for _, name := range []string{"out", "out/a"} {
		f := setUp(t)
		write(t, f.dir, name, "good")
		content := f.put(f.dir + "/out")
		file := content.Path + strings.TrimPrefix(name, "out")
		must(t, os.Chmod(file, 0o644))
		write(t, file, "", "evil")
		if _, err := f.Get(t.Context(), "out", content.Digest); !errors.Is(err, store.ErrLost) {
			t.Errorf("Get: %v", err)
		}
		if err := f.Publish(t.Context(), content, f.dir+"/copy"); !errors.Is(err, store.ErrLost) {
			t.Errorf("Publish: %v", err)
		}
		write(t, f.dir, name, "good")
		if f.put(f.dir + "/out"); read(t, file) != "good" {
			t.Error("the damaged copy stayed")
		}
		must(t, store.Remove(content.Path))
		if _, err := f.Get(t.Context(), "out", content.Digest); !errors.Is(err, store.ErrLost) {
			t.Errorf("Get after removal: %v", err)
		}
	}
}

func TestPutCopiesWhatIsBorrowed(t *testing.T) {
	f := setUp(t)
	source := write(t, f.dir, "source/s", "mine")
	write(t, f.dir, "source/.env", "KEY=1")
	write(t, f.dir, "out/own", "x")
	write(t, f.dir, "out/.git/HEAD", "x")
	must(t, errors.Join(os.Link(source, f.dir+"/out/hard"), os.Symlink(source, f.dir+"/out/soft"), os.Symlink("../source", f.dir+"/out/tree"),
		os.Symlink("own", f.dir+"/out/inside"), os.Symlink(source, f.dir+"/single"), os.Chmod(f.dir+"/out", 0o555)))
	folder, single := f.put(f.dir+"/out"), f.put(f.dir+"/single")
	if info, _ := os.Stat(source); info.Mode()&0o200 == 0 || read(t, f.dir+"/source/.env") != "KEY=1" {
		t.Error("the source was touched")
	}
	write(t, source, "", "edit")
	want := ".:folder .git:folder .git/HEAD:file hard:file inside:link own:file soft:file tree:folder tree/s:file"
	if describe(folder) != want || f.scan(folder.Path).Digest != folder.Digest || read(t, single.Path) != "mine" {
		t.Errorf("stored %s", describe(folder))
	}
}

func TestLongNamesKeepTheirExtension(t *testing.T) {
	f := setUp(t)
	path := f.put(write(t, f.dir, "a"+strings.Repeat("字", 82)+".mp4", "x")).Path
	if !strings.HasSuffix(path, "字.mp4") || !utf8.ValidString(path) {
		t.Errorf("stored as %q", path)
	}
}

func TestPublishReplacesAnyKindWithAnyKind(t *testing.T) {
	f := setUp(t)
	write(t, f.dir, "one/a", "#!1")
	write(t, f.dir, "two/b", "2")
	file, one, two := f.put(write(t, f.dir, "file", strings.Repeat("x", 1<<20))), f.put(f.dir+"/one"), f.put(f.dir+"/two")
	dest := f.dir + "/deep/er/out"
	for _, content := range []contracts.Content{file, one, two, file, file} {
		must(t, f.Publish(t.Context(), content, dest))
		last := store.EntryPath(dest, content.Manifest[len(content.Manifest)-1])
		info, err := os.Stat(last)
		must(t, err)
		beside, _ := os.ReadDir(filepath.Dir(dest))
		if !f.cache.Knows(last) || f.scan(dest).Digest != content.Digest || info.Mode()&0o200 == 0 || len(beside) != 1 {
			t.Errorf("published %s as %v beside %v", describe(content), info.Mode(), beside)
		}
	}
	write(t, dest, "", strings.Repeat("y", 1<<20))
	if _, err := f.Get(t.Context(), "file", file.Digest); err != nil || f.scan(dest).Digest == file.Digest {
		t.Errorf("an edit of the copy reached the store or went unnoticed: %v", err)
	}
}

func TestAResultKeepsWhatAProjectFolderLeavesOut(t *testing.T) {
	f := setUp(t)
	dest := f.dir + "/published"
	for _, text := range []string{"first", "second"} {
		for _, name := range []string{".baton/a", ".env", ".git/HEAD"} {
			write(t, f.dir+"/clone", name, text)
		}
		must(t, os.Symlink(".env", f.dir+"/clone/link"))
		stored := f.put(f.dir + "/clone")
		got, err := f.Get(t.Context(), "clone", stored.Digest)
		must(t, err)
		if want := ".:folder .baton:folder .baton/a:file .env:file .git:folder .git/HEAD:file link:link"; describe(got) != want {
			t.Errorf("stored %s", describe(got))
		}
		must(t, f.Publish(t.Context(), got, dest))
		if published, err := f.ScanWhole(t.Context(), dest); err != nil || published.Digest != stored.Digest {
			t.Errorf("published %s, %v", describe(published), err)
		}
	}
	if asInput := describe(f.scan(dest)); strings.Contains(asInput, ".git") || strings.Contains(asInput, ".env") {
		t.Errorf("as a project folder it holds %s", asInput)
	}
}

func TestPublishSparesWhatScanLeavesOut(t *testing.T) {
	for _, name := range []string{".env", "sub/.git/HEAD"} {
		f := setUp(t)
		precious := write(t, f.dir+"/out", name, "precious")
		err := f.Publish(t.Context(), f.put(write(t, f.dir, "a", "x")), f.dir+"/out")
		if err == nil || !strings.Contains(err.Error(), "would delete") || read(t, precious) != "precious" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// TestMain lets the test binary play a second process that shares the state folder.
func TestMain(m *testing.M) {
	dir := os.Getenv("STORE_TEST_DIR")
	if dir == "" {
		os.Exit(m.Run())
	}
	ctx, other := context.Background(), store.New(dir+"/state", &storetest.Cache{})
	_, err := other.Lock(ctx, contracts.Digest{1}, nil)
	for i := 0; err == nil; i++ {
		var content contracts.Content
		if content, err = other.Scan(ctx, fmt.Sprint(dir, "/", i%2)); err == nil {
			err = other.Publish(ctx, content, dir+"/out/dest")
			fmt.Println()
		}
	}
	panic(err)
}

// startPublisher returns once the other process holds lock 1 and has published so many times.
func startPublisher(f fixture, times int) (kill func()) {
	for i := range 20 {
		write(f.t, f.dir, fmt.Sprint(i%2, "/", i), "x")
	}
	other := exec.Command(os.Args[0])
	other.Env = append(os.Environ(), "STORE_TEST_DIR="+f.dir)
	out, err := other.StdoutPipe()
	must(f.t, errors.Join(err, other.Start()))
	kill = sync.OnceFunc(func() {
		must(f.t, other.Process.Kill())
		_ = other.Wait()
	})
	f.t.Cleanup(kill)
	for lines := bufio.NewScanner(out); times > 0; times-- {
		if !lines.Scan() {
			f.t.Fatal("the other process ended")
		}
	}
	return kill
}

func TestKilledPublishLeavesOldOrNew(t *testing.T) {
	f := setUp(t)
	for times := 1; times <= 15; times++ {
		startPublisher(f, times)()
		a, b := f.scan(f.dir+"/0"), f.scan(f.dir+"/1")
		if got := f.scan(f.dir + "/out/dest"); got.Digest != a.Digest && got.Digest != b.Digest {
			t.Fatalf("a part was left: %s", describe(got))
		}
		must(t, f.Publish(t.Context(), a, f.dir+"/out/dest"))
		if beside, _ := os.ReadDir(f.dir + "/out"); len(beside) != 1 {
			t.Fatalf("litter: %v", beside)
		}
	}
}

func TestLockIsFreedWhenItsHolderDies(t *testing.T) {
	f := setUp(t)
	kill := startPublisher(f, 1)
	name := contracts.Digest{1}
	locked, err := f.Locked(name)
	must(t, err)
	if _, ok, err := f.TryLock(name); ok || err != nil || !locked {
		t.Fatalf("TryLock: %v, %v; Locked: %v", ok, err, locked)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := f.Lock(ctx, name, cancel); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled wait gave %v", err)
	}
	unlock, err := f.Lock(t.Context(), name, kill)
	must(t, err)
	unlock()
	if locked, _ := f.Locked(name); locked {
		t.Error("still locked")
	}
}

func TestLockExcludesGoroutinesAndOtherStores(t *testing.T) {
	f := setUp(t)
	counter := write(t, f.dir, "counter", "")
	stores := []*store.Store{f.Store, store.New(f.Dir(), f.cache)}
	var workers sync.WaitGroup
	for i := range 40 {
		workers.Go(func() {
			unlock, err := stores[i%2].Lock(t.Context(), contracts.Digest{}, nil)
			must(t, err)
			defer unlock()
			write(t, counter, "", read(t, counter)+"x")
		})
	}
	workers.Wait()
	if got := len(read(t, counter)); got != 40 {
		t.Errorf("%d of 40 updates survived", got)
	}
}

func BenchmarkLock(b *testing.B) {
	f := setUp(b)
	for b.Loop() {
		unlock, err := f.Lock(b.Context(), contracts.Digest{}, nil)
		must(b, err)
		unlock()
	}
}
