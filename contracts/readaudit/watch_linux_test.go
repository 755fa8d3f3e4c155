package readaudit

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"baton/contracts"
	"baton/contracts/store/storetest"
)

func TestReadings(t *testing.T) {
	auditor := New()
	defer auditor.Close()
	for _, way := range []Way{Copied, InFolder} {
		dir := t.TempDir()
		opened, spared := storetest.Write(t, dir, "opened", "x"), storetest.Write(t, dir, "spared", "x")
		storetest.Read(t, spared) // before the audit
		watches := []*Watch{auditor.Watch([]File{{opened, way}}), auditor.Watch([]File{{spared, way}}), auditor.Watch(nil)}
		storetest.Read(t, opened)
		for i, want := range []contracts.Reading{contracts.Read, contracts.Unread, contracts.NotObserved} {
			if got := watches[i].Finish(); got != want {
				t.Errorf("way %d, watch %d: got %s, want %s", way, i, got, want)
			}
		}
	}
	if len(auditor.listeners) > 0 {
		t.Errorf("watches were left: %v", auditor.listeners)
	}
}

func TestLostEventsAccuseNobody(t *testing.T) {
	auditor := New()
	defer auditor.Close()
	dir := t.TempDir()
	noisy := []File{{storetest.Write(t, dir, "a", "x"), Copied}, {storetest.Write(t, dir, "b", "x"), Copied}}
	quiet := storetest.Write(t, dir, "c", "x")
	queue, err := strconv.Atoi(strings.TrimSpace(storetest.Read(t, "/proc/sys/fs/inotify/max_queued_events")))
	storetest.Must(t, err)
	noise, watch := auditor.Watch(noisy), auditor.Watch([]File{{quiet, Copied}})
	auditor.mu.Lock() // starves the background reader
	for i := range queue + 1 {
		file, err := os.Open(noisy[i%2].Path)
		storetest.Must(t, err)
		file.Close()
	}
	storetest.Read(t, quiet)
	auditor.mu.Unlock()
	if got := watch.Finish(); got != contracts.NotObserved || noise.Finish() != contracts.Read {
		t.Errorf("got %s", got)
	}
}

func TestWithoutInotifyNothingIsObserved(t *testing.T) {
	var refused Auditor
	if got := refused.Watch([]File{{storetest.Write(t, t.TempDir(), "a", "x"), Copied}}).Finish(); got != contracts.NotObserved {
		t.Errorf("got %s", got)
	}
}
