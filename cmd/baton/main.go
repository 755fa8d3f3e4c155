// Baton runs pipelines whose every handoff is checked. docs/commands.md is its reference.
package main

import (
	"os"
	"runtime"

	"baton/cmd/internal/cli"
)

// heapFloor puts off the first garbage collection, which would otherwise run many times while a definition is parsed.
// Its pages are never touched, so they take no memory.
const heapFloor = 16 << 20

func main() {
	floor := make([]byte, heapFloor)
	status := cli.Main(os.Args[1:])
	runtime.KeepAlive(floor)
	os.Exit(status)
}
