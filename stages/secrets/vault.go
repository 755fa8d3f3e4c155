// Package secrets decides what environment a command sees, and masks secrets in what it prints.
package secrets

import (
	"fmt"
	"io"
	"regexp"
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

// Vault holds the machine's environment and the pipeline's secrets.
type Vault struct {
	values map[string]string
	masker *Masker
}

// Open reads the environment.
func Open(opts Options) (*Vault, error) {
	v := &Vault{values: map[string]string{}, masker: &Masker{}}
	for _, entry := range opts.Environ {
		name, value, _ := strings.Cut(entry, "=")
		v.values[name] = value
	}
	for _, name := range opts.Secrets {
		if value := v.values[name]; value != "" {
			v.masker.values = append(v.masker.values, value)
		}
	}
	return v, nil
}

// Environment is all that a command sees.
func (v *Vault) Environment(env map[string]string, passEnv, secrets []string) ([]string, error) {
	var out []string
	for _, name := range append([]string{"PATH", "HOME"}, passEnv...) {
		out = append(out, name+"="+v.values[name])
	}
	for name, value := range env {
		out = append(out, name+"="+value)
	}
	for _, name := range secrets {
		if v.values[name] == "" {
			return nil, fmt.Errorf("secret %s is not set", name)
		}
		out = append(out, name+"="+v.values[name])
	}
	return out, nil
}

// Masker masks the vault's secrets.
func (v *Vault) Masker() *Masker { return v.masker }

// Masker replaces secrets with ***.
type Masker struct{ values []string }

// With also masks the values in env that are named like secrets.
func (m *Masker) With(env map[string]string) *Masker {
	for name, value := range env {
		if LooksSecret(name) && value != "" {
			m = &Masker{values: append([]string{value}, m.values...)}
		}
	}
	return m
}

// String masks s.
func (m *Masker) String(s string) string {
	for _, value := range m.values {
		s = strings.ReplaceAll(s, value, "***")
	}
	return s
}

// Writer masks what is written to w.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return writer{m, w} }

type writer struct {
	m *Masker
	w io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.w, w.m.String(string(p)))
	return len(p), err
}

func (w writer) Close() error { return nil }
