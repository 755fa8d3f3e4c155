package local

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"baton/contracts/store"
)

// place is a folder in which attempts could lie.
type place struct {
	dir      string
	device   uint64
	free     uint64
	inMemory bool
}

// choosePlace finds a folder with no project above it, since go, npm, cargo and pytest search parent folders and
// would work on the real files. It gives "" if the state folder will do.
func choosePlace(stateDir, projectDir string) (string, error) {
	if err := store.Prepare(stateDir); err != nil {
		return "", err
	}
	state, _ := inspect(stateDir)
	projectDir = resolveLinks(projectDir)
	if isApart(state.dir, projectDir) {
		return "", nil
	}
	var roomiest place
	var tried []string
	for _, candidate := range []func() string{os.TempDir, func() string { return "/var/tmp" }, cacheFolder, func() string { return "/tmp" }} {
		dir := candidate()
		p, usable := inspect(dir)
		switch {
		case !usable || !isApart(p.dir, projectDir):
		case p.device == state.device: // outputs are renamed into the store, and large inputs linked
			return p.dir, nil
		case !p.inMemory && p.free > roomiest.free:
			roomiest = p
		}
		if dir != "" && !slices.Contains(tried, dir) {
			tried = append(tried, dir)
		}
	}
	if roomiest.dir == "" {
		return "", fmt.Errorf("commands need a folder outside any project, on a disk that is writable and lets programs run, and none of %s is one; set TMPDIR or --state to such a folder",
			strings.Join(tried, ", "))
	}
	return roomiest.dir, nil
}

func cacheFolder() string {
	dir, _ := os.UserCacheDir() // without one there is one place fewer
	return dir
}

func inspect(dir string) (p place, usable bool) {
	if !filepath.IsAbs(dir) {
		return p, false
	}
	p.dir = resolveLinks(dir)
	var st unix.Stat_t
	var disk unix.Statfs_t
	if unix.Stat(p.dir, &st) != nil || unix.Statfs(p.dir, &disk) != nil {
		return p, false
	}
	p.device, p.free, p.inMemory = uint64(st.Dev), disk.Bavail*uint64(disk.Bsize), isInMemory(&disk) //nolint:unconvert // signed on macOS
	return p, disk.Flags&noPrograms == 0 && isFolder(p.dir) && unix.Access(p.dir, unix.W_OK|unix.X_OK) == nil
}

// isApart also looks for other projects, such as the one that the pipeline's folder is a part of. Git is stopped by a variable.
func isApart(dir, projectDir string) bool {
	if store.Within(projectDir, dir) {
		return false
	}
	for ; dir != "/"; dir = filepath.Dir(dir) {
		for _, name := range []string{"go.mod", "go.work", "package.json", "node_modules", "Cargo.toml", "pyproject.toml"} {
			if exists(dir + "/" + name) {
				return false
			}
		}
	}
	return true
}

// resolveLinks leaves a path that leads nowhere as it is.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
