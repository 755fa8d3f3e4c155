// Package secrets decides what environment a command sees, and masks secrets in what it prints.
package secrets

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Options say where a Vault finds its values.
type Options struct {
	Dir      string           // holds .env
	Environ  []string         // baton's own environment
	Secrets  []string         // every declared name
	Hidden   []string         // more values to mask
	Patterns []*regexp.Regexp // the pipeline's mask
}

// Vault holds the machine's environment and the pipeline's secrets. It is safe for concurrent use.
type Vault struct {
	dotenvPath string
	environ    map[string]string
	machine    map[string]string // the part of environ that every command sees
	secrets    map[string]string // every declared name; empty where it is not set
	masker     *Masker
}

// Open reads the environment and, if there is one, the folder's .env.
func Open(opts Options) (*Vault, error) {
	v := &Vault{
		dotenvPath: filepath.Join(opts.Dir, ".env"),
		environ:    map[string]string{}, machine: map[string]string{}, secrets: map[string]string{},
	}
	dotenv, err := readDotenv(v.dotenvPath)
	if err != nil {
		return nil, err
	}
	for _, entry := range opts.Environ {
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			v.environ[name] = value
		}
	}
	hidden := slices.Concat(opts.Hidden, guessSecrets(v.environ), guessSecrets(dotenv))
	for _, name := range opts.Secrets {
		// CI systems set a secret that they lack to the empty string.
		if v.secrets[name] = v.environ[name]; v.secrets[name] == "" {
			v.secrets[name] = dotenv[name]
		}
		hidden = append(hidden, v.environ[name], dotenv[name])
	}
	for name, value := range v.environ {
		if _, secret := v.secrets[name]; isMachineSetting(name) && !secret {
			v.machine[name] = value
		}
	}
	v.masker = newMasker(spellAll(hidden), opts.Patterns)
	return v, nil
}

// Masker masks the declared secrets, and whatever else the vault was given that looks like one.
func (v *Vault) Masker() *Masker { return v.masker }

// Environment is all that a command sees, as sorted NAME=value entries. Its secrets win over env,
// env over passEnv, and that over the machine settings.
func (v *Vault) Environment(env map[string]string, passEnv, secrets []string) ([]string, error) {
	seen := maps.Clone(v.machine)
	for _, pattern := range passEnv {
		if err := v.pass(pattern, seen); err != nil {
			return nil, err
		}
	}
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return nil, fmt.Errorf("env %q cannot be set: a name must not be empty or hold =, and neither name nor value can hold a NUL byte", name)
		}
		seen[name] = value
	}
	var missing []error
	for _, name := range secrets {
		// A name that Open was not given has no value here, since it would not be masked.
		if seen[name] = v.secrets[name]; seen[name] == "" {
			missing = append(missing, fmt.Errorf("secret %s is not set: export it, or add the line %[1]s=... to %s", name, v.dotenvPath))
		}
	}
	if len(missing) > 0 {
		return nil, errors.Join(missing...)
	}
	entries := make([]string, 0, len(seen))
	for name, value := range seen {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries, nil
}

// pass copies the variables that a name or glob matches. A glob never matches a declared secret,
// which goes only to the commands that name it.
func (v *Vault) pass(pattern string, into map[string]string) error {
	if !strings.ContainsAny(pattern, "*?[") {
		if value, ok := v.environ[pattern]; ok {
			into[pattern] = value
		}
		return nil
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return fmt.Errorf("pass_env %q is not a name or a glob such as AWS_*: %w", pattern, err)
	}
	for name, value := range v.environ {
		_, secret := v.secrets[name]
		if matched, _ := path.Match(pattern, name); matched && !secret {
			into[name] = value
		}
	}
	return nil
}
