package report_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/websocket"
)

// firefox is driven by WebDriver BiDi, which it speaks without a driver program.
type firefox struct {
	profile string
	process *exec.Cmd
	socket  *websocket.Conn
	tab     string
	sent    int
}

// object is a JSON object of the protocol.
type object = map[string]any

// firefoxSettings turn off the spare processes and the records of each visit, which cost more than the tests do.
const firefoxSettings = `
user_pref("fission.autostart", false);
user_pref("dom.ipc.processCount", 1);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("browser.newtab.preload", false);
user_pref("browser.pagethumbnails.capturing_disabled", true);
user_pref("browser.sessionhistory.max_total_viewers", 0);
user_pref("browser.translations.enable", false);
user_pref("places.history.enabled", false);
user_pref("ui.prefersReducedMotion", 1);
`

func startFirefox(path string) (browser, error) {
	const origin = "http://127.0.0.1"
	profile, err := os.MkdirTemp("", "depgraph-firefox")
	if err != nil {
		return nil, err
	}
	f := &firefox{profile: profile}
	if err := os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600); err != nil {
		return f, err
	}
	f.process = exec.CommandContext(context.Background(), path,
		"--headless", "--offline", "--profile", profile, "--remote-debugging-port", "0", "--remote-allow-origins", origin)
	f.process.Env = append(os.Environ(), "HOME="+profile)
	address, err := f.start()
	if err != nil {
		return f, err
	}
	if f.socket, err = websocket.Dial(address+"/session", "", origin); err != nil {
		return f, err
	}
	var opened struct{ Context string }
	err = errors.Join(
		f.call("session.new", object{"capabilities": object{}}, nil),
		f.call("browsingContext.create", object{"type": "tab"}, &opened))
	f.tab = opened.Context
	return f, err
}

// start returns the address that Firefox says it listens on.
func (f *firefox) start() (string, error) {
	output, err := f.process.StderrPipe()
	if err == nil {
		err = f.process.Start()
	}
	if err != nil {
		return "", err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on "); found {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return address, nil
		}
		fmt.Fprintln(&said, lines.Text())
	}
	return "", fmt.Errorf("it ended before it listened:\n%s", &said)
}

// close does what it can, since the tests are over.
func (f *firefox) close() {
	if f.process.Process != nil {
		if f.socket == nil || f.call("browser.close", object{}, nil) != nil {
			_ = f.process.Process.Kill()
		}
		_ = f.process.Wait()
	}
	_ = os.RemoveAll(f.profile)
}

// call sends a command and reads its result. No events are subscribed to, so the next message is the answer.
func (f *firefox) call(method string, params object, result any) error {
	f.sent++
	var answer struct {
		Error, Message string
		Result         json.RawMessage
	}
	err := errors.Join(
		f.socket.SetDeadline(time.Now().Add(patience)),
		websocket.JSON.Send(f.socket, object{"id": f.sent, "method": method, "params": params}),
		websocket.JSON.Receive(f.socket, &answer))
	switch {
	case err != nil:
		return err
	case answer.Error != "":
		return fmt.Errorf("%s: %s: %s", method, answer.Error, answer.Message)
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}

func (f *firefox) navigate(address string) error {
	return f.call("browsingContext.navigate", object{"context": f.tab, "url": address, "wait": "complete"}, nil)
}

func (f *firefox) reload() error {
	return f.call("browsingContext.reload", object{"context": f.tab, "wait": "complete"}, nil)
}

func (f *firefox) resize(width, height int) error {
	return f.call("browsingContext.setViewport", object{"context": f.tab, "viewport": object{"width": width, "height": height}}, nil)
}

func (f *firefox) perform(device string, actions ...object) error {
	source := object{"type": device, "id": device, "actions": actions}
	return f.call("input.performActions", object{"context": f.tab, "actions": []object{source}}, nil)
}

func (f *firefox) click(x, y float64) error {
	return f.perform("pointer", object{"type": "pointerMove", "x": math.Round(x), "y": math.Round(y)},
		object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (f *firefox) press(keys ...key) error {
	var actions []object
	for _, k := range keys {
		actions = append(actions, object{"type": "keyDown", "value": string(k)}, object{"type": "keyUp", "value": string(k)})
	}
	return f.perform("key", actions...)
}

func (f *firefox) evaluate(expression string, into any) error {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := f.call("script.evaluate", object{
		"expression": "Promise.resolve(" + expression + ").then(JSON.stringify)", "awaitPromise": true,
		"target": object{"context": f.tab},
	}, &outcome)
	if err != nil {
		return err
	}
	if outcome.ExceptionDetails != nil {
		return errors.New(outcome.ExceptionDetails.Text)
	}
	return json.Unmarshal([]byte(outcome.Result.Value), into)
}
