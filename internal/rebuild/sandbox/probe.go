package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// probeTimeout is far more than a probe takes on a busy machine.
const probeTimeout = time.Minute

// probe is what a helper tries from inside a box. All of it is made for the purpose.
type probe struct {
	Writable string // a folder
	ReadOnly string // a file
	Hidden   string // a file
	Address  string // of a loopback listener outside the box
}

// Probe returns an error unless a command runs under this kind here, and is confined by it.
func (k Kind) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	folder, err := os.MkdirTemp("", "depgraph-probe-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	p := probe{
		Writable: filepath.Join(folder, "writable"),
		ReadOnly: filepath.Join(folder, "read-only"),
		Hidden:   filepath.Join(folder, "hidden"),
	}
	err = errors.Join(os.Mkdir(p.Writable, 0o700), os.WriteFile(p.ReadOnly, nil, 0o600), os.WriteFile(p.Hidden, nil, 0o600))
	if err != nil {
		return err
	}
	if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"); err == nil { // there may be no network
		defer func() { _ = listener.Close() }()
		p.Address = listener.Addr().String()
	}
	return p.runUnder(ctx, k)
}

func (p probe) runUnder(ctx context.Context, kind Kind) error {
	helper, err := helperCommand(task{Probe: &p}, nil)
	if err != nil {
		return err
	}
	box := Box{Folder: p.Writable, ReadOnly: []string{helper[0], p.ReadOnly}, Writable: []string{p.Writable}}
	line, err := kind.Command(box, helper)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Dir = box.Folder
	printed, err := command.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("it is not installed")
	case err != nil && len(printed) > 0:
		return errors.New(strings.Join(strings.Fields(string(printed)), " "))
	case err != nil:
		return err
	}
	if _, err := os.Stat(p.mark()); err != nil {
		return errors.New("it did not run the command")
	}
	return nil
}

// mark is the file that the helper leaves, to show that it ran.
func (p probe) mark() string { return filepath.Join(p.Writable, "ran") }

// attempt runs in the box, and returns an error if it can do more or less than it should.
func (p probe) attempt() error {
	if _, err := os.ReadFile(p.Hidden); err == nil {
		return errors.New("it let a command read a hidden file")
	}
	if os.WriteFile(p.ReadOnly, nil, 0o600) == nil {
		return errors.New("it let a command write to a read-only file")
	}
	if p.Address != "" {
		if _, err := new(net.Dialer).DialContext(context.Background(), "tcp", p.Address); err == nil {
			return errors.New("it let a command reach the network")
		}
	}
	if err := os.WriteFile(p.mark(), nil, 0o600); err != nil {
		return fmt.Errorf("it kept a command from its own folder: %w", err)
	}
	return nil
}
