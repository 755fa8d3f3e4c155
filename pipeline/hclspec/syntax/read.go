// Package syntax turns files into HCL syntax trees, within limits and with errors that say what to write.
package syntax

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize bounds a definition file, a file of variables and any file that an expression reads as text.
const MaxFileSize = 16 << 20

// ErrTooLarge refuses a file past MaxFileSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)

// Read gives a text file's content with no byte-order mark and with LF line ends, so that how it was saved changes nothing.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}
