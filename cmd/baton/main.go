// Baton runs pipelines whose every handoff is checked. docs/commands.md is its reference.
package main

import (
	"os"

	"baton/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
