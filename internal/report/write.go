package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/dustin/go-humanize"

	"depgraph/internal/render"
)

//go:embed assets
var assets embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"number":  func(n int) string { return humanize.Comma(int64(n)) },
	"count":   render.Count,
	"subject": render.Subject,
	"text":    render.Printable,
	"prose":   withCode,
	"isLink":  render.IsWebAddress,

	"toolchain": render.Toolchain,
}).ParseFS(assets, "assets/*.html"))

// withCode escapes a sentence, and sets what it has in backticks as code.
func withCode(sentence string) template.HTML {
	var html strings.Builder
	pieces := strings.Split(render.Printable(sentence), "`")
	for i, piece := range pieces {
		escaped := template.HTMLEscapeString(piece)
		switch {
		case i%2 == 0:
			html.WriteString(escaped)
		case i == len(pieces)-1: // the backtick has no partner
			html.WriteString("`" + escaped)
		default:
			html.WriteString("<code>" + escaped + "</code>")
		}
	}
	return template.HTML(html.String()) //nolint:gosec // escaped above
}

// joined returns some of the embedded files, one after another.
func joined(names ...string) (string, error) {
	var text strings.Builder
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			return "", err
		}
		text.Write(content)
	}
	return text.String(), nil
}

func writeSections(p *prose) ([]byte, error) {
	var html bytes.Buffer
	err := templates.ExecuteTemplate(&html, "sections", p)
	return html.Bytes(), err
}

// frame is what assets/page.html fills in.
type frame struct {
	*prose
	Sections template.HTML
	Blocks   map[string]template.HTML
	LeftOut  leftOut
	Style    template.CSS
	Script   template.JS
	Policy   string
}

// writePage gives the page a policy that lets only its own script run, and nothing be fetched.
//
//nolint:gosec // the style and the script are ours, the sections come from a template, and base64 has no markup
func writePage(p *prose, sections []byte, data blocks, left leftOut) ([]byte, error) {
	style, err := joined("base.css", "overview.css", "findings.css", "tables.css", "history.css")
	if err != nil {
		return nil, err
	}
	script, err := joined(
		"dom.js", "data.js", "sort.js", "search.js", "runs.js", "crates.js", "crate.js", "usage.js", "run.js",
		"written.js", "issues.js", "timeline.js", "place.js", "router.js")
	if err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	digest := sha256.Sum256([]byte(script))
	policy := "default-src 'none'; style-src 'unsafe-inline'; img-src data:; " +
		"script-src 'sha256-" + encode(digest[:]) + "'"
	encoded := map[string]template.HTML{}
	for name, block := range data {
		encoded[name] = template.HTML(encode(block))
	}
	var html bytes.Buffer
	err = templates.ExecuteTemplate(&html, "page.html", frame{
		prose:    p,
		Sections: template.HTML(sections),
		Blocks:   encoded,
		LeftOut:  left,
		Style:    template.CSS(style),
		Script:   template.JS(script),
		Policy:   policy,
	})
	return html.Bytes(), err
}
