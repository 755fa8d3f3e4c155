// Package seeded makes the property tests that import it try the same cases every time.
// On the command line, -rapid.seed=N tries others and -rapid.seed=0 draws new ones.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // it declares the flags
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
