package report_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// chromium is driven by the DevTools protocol.
type chromium struct {
	tab  context.Context
	stop func()
}

// startChromium leaves it to chromedp to make an empty profile, and to remove it.
func startChromium(path string) (browser, error) {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.StartTimeout(time.Minute),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync",
		"disable-extensions", "disable-default-apps", "disable-breakpad", "disable-smooth-scrolling", "disable-back-forward-cache",
		"incognito", "process-per-site",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	// These start a process or redraw the browser's own window for each page, which costs more than the page does.
	options = append(options, chromedp.Flag("disable-features",
		"RenderDocument,SpareRendererForSitePerProcess,Translate,OptimizationHints,MediaRouter,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"))
	if os.Geteuid() == 0 { // Chromium will not start as root otherwise
		options = append(options, chromedp.NoSandbox)
	}
	program, stop := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(program)
	c := &chromium{tab: tab, stop: func() { closeTab(); stop() }}
	return c, chromedp.Do(tab) // which starts it, with no deadline on its life
}

func (c *chromium) close() { c.stop() }

func (c *chromium) do(action chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(c.tab, patience)
	defer cancel()
	return chromedp.Do(ctx, action)
}

func (c *chromium) navigate(address string) error { return c.do(chromedp.Navigate(address)) }
func (c *chromium) reload() error                 { return c.do(chromedp.Reload()) }
func (c *chromium) click(x, y float64) error      { return c.do(chromedp.MouseClickXY(x, y)) }

func (c *chromium) resize(width, height int) error {
	return c.do(chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c *chromium) press(keys ...key) error {
	named := map[key]string{
		tab: kb.Tab, enter: kb.Enter, home: kb.Home, end: kb.End,
		arrowLeft: kb.ArrowLeft, arrowUp: kb.ArrowUp, arrowRight: kb.ArrowRight, arrowDown: kb.ArrowDown,
	}
	var text strings.Builder
	for _, k := range keys {
		if named[k] == "" {
			named[k] = string(k)
		}
		text.WriteString(named[k])
	}
	return c.do(chromedp.KeyEvent(text.String()))
}

func (c *chromium) evaluate(expression string, into any) error {
	ctx, cancel := context.WithTimeout(c.tab, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, chromedp.Evaluate[[]byte](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		return err
	}
	return json.Unmarshal(result, into)
}
