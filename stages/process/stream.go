package process

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	readSize = 64 << 10
	// pipeCapacity is the most that can be left in a pipe, even one that was enlarged.
	pipeCapacity = 1 << 20
)

var buffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// stream carries one of a command's outputs to a writer.
type stream struct {
	read, write *os.File
	identity    os.FileInfo
	to          io.Writer
	err         error
}

func newStream(to io.Writer) (*stream, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &stream{read: read, write: write, to: to}
	if s.identity, err = write.Stat(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// copy runs until the pipe closes or finish is called. After a failed write it reads on, so that the command is never blocked.
func (s *stream) copy(failed func(error)) {
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	deliver := func(n int) {
		if n > 0 && s.err == nil {
			if _, s.err = s.to.Write(buffer[:n]); s.err != nil {
				failed(s.err)
			}
		}
	}
	var err error
	for err == nil {
		var n int
		n, err = s.read.Read(buffer[:])
		deliver(n)
	}
	if raw, rawErr := s.read.SyscallConn(); rawErr == nil && errors.Is(err, os.ErrDeadlineExceeded) {
		_ = raw.Control(func(fd uintptr) { // fails only on a closed file
			for left, n := pipeCapacity, 1; left > 0 && n > 0; left -= n {
				n, _ = syscall.Read(int(fd), buffer[:])
				deliver(n)
			}
		})
	}
}

// finish has copy take what is in the pipe and return, even if something out of reach still holds it open.
func (s *stream) finish() { _ = s.read.SetReadDeadline(time.Unix(1, 0)) }

func (s *stream) close() {
	s.read.Close()
	s.write.Close()
}
