package render

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"depgraph/internal/advisory"
	"depgraph/query"
)

// These are the parts of SARIF 2.1.0 that `check` needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name  string      `json:"name"`
		Rules []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
		FullDescription  sarifMessage `json:"fullDescription"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		Level     level           `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine int `json:"startLine"`
		EndLine   int `json:"endLine"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
)

// sarif writes a result for each locked version that is flagged, and a rule for each finding behind those.
func (o *Output) sarif(r *query.CheckResult) {
	run := sarifRun{Invocations: []sarifInvocation{newSARIFInvocation(r)}, Results: []sarifResult{}}
	rules := []sarifRule{}
	for _, w := range r.Findings {
		id := advisory.ID(w.Crate, w.Finding)
		if !slices.ContainsFunc(rules, func(rule sarifRule) bool { return rule.ID == id }) {
			rules = append(rules, sarifRule{
				ID:               id,
				ShortDescription: sarifText("This version of " + w.Crate + " is seen to break builds."),
				FullDescription:  sarifText("The error: " + Printable(w.Signature)),
			})
		}
		a := warningAnnotation(r.Lockfile, w)
		run.Results = append(run.Results, sarifResult{
			RuleID:    id,
			Level:     a.level,
			Message:   sarifText(a.text(o.Complete)),
			Locations: []sarifLocation{newSARIFLocation(a.place)},
		})
	}
	run.Tool.Driver = sarifDriver{Name: "depgraph", Rules: rules}
	const schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
	o.JSON(sarifLog{Schema: schema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func newSARIFInvocation(r *query.CheckResult) sarifInvocation {
	at := func(level string) func(string) sarifNotification {
		return func(text string) sarifNotification { return sarifNotification{level, sarifText(Printable(text))} }
	}
	return sarifInvocation{
		Successful:    len(r.Damage) == 0,
		Notifications: append(mapped(r.Damage, at("error")), mapped(r.Notes, at("note"))...),
	}
}

func newSARIFLocation(p place) (location sarifLocation) {
	address := url.URL{Path: filepath.ToSlash(p.file)}
	if filepath.IsAbs(p.file) {
		address = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(address.Path, "/")}
	}
	location.Physical.Artifact.URI = address.String()
	location.Physical.Region = sarifRegion{StartLine: p.firstLine, EndLine: p.lastLine}
	return location
}

// escapeSARIF keeps a text from being read as a placeholder, {0}, or as a link, [text](address).
var escapeSARIF = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace

func sarifText(text string) sarifMessage { return sarifMessage{Text: escapeSARIF(text)} }
