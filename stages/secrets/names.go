package secrets

import "strings"

// LooksSecret reports whether a variable is named like a key, token or password.
func LooksSecret(name string) bool {
	name = strings.ToUpper(name)
	return strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "TOKEN") || strings.HasSuffix(name, "PASSWORD")
}
