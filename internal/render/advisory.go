package render

import (
	"slices"
	"strings"
	"time"

	"depgraph/internal/advisory"
	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/query"
)

// AdvisoryFormats are those in which [Output.Advisories] hands findings to other tools.
var AdvisoryFormats = []Format{CargoDeny, OSV, Renovate}

// Advisories writes the findings that may travel. With oneToolchain, the user has asked about that toolchain alone.
func (o *Output) Advisories(r *query.BlameResult, oneToolchain bool) {
	r.Notes = Notes(r.Caveats)
	asked := map[string]bool{}
	for _, c := range r.Crates {
		asked[crate.Fold(c.Name)] = true
	}
	// The result also has the findings in which those crates are only a party.
	findings := slices.DeleteFunc(advisory.Select(r.Findings), func(f query.Finding) bool { return !asked[crate.Fold(f.Crate)] })
	switch o.Format {
	case CargoDeny:
		o.cargoDeny(newBanList(findings, oneToolchain))
	case Renovate:
		o.renovate(newBanList(findings, oneToolchain))
	default:
		o.osv(findings)
	}
}

func (o *Output) osv(findings []query.Finding) {
	now := time.Now()
	o.JSON(mapped(findings, func(f query.Finding) advisory.Record {
		record := advisory.NewRecord(&f, now)
		record.Summary = Printable(Title(f) + " breaks builds")
		if condition := conditionWords(f, false); condition != "" {
			record.Summary += " " + Printable(condition)
		}
		record.Details = markdownText(func(p Page) {
			p.Quote(f.Signature)
			p.Paragraph(advisoryWords(f))
		})
		for _, example := range f.Examples {
			if IsWebAddress(example.URL) {
				record.References = append(record.References, advisory.Reference{Type: "EVIDENCE", URL: example.URL})
			}
		}
		return record
	}))
}

// advisoryWords gives a finding's verdict, range, evidence and way out, for someone who lacks its database.
func advisoryWords(f query.Finding) string {
	f.History = nil
	sentences := []string{Title(f) + ": " + VerdictText(f) + "."}
	for _, span := range advisory.Spans(&f) {
		sentences = append(sentences, rangeWords(span.ProvenRange))
	}
	return strings.Join(append(sentences, Describe(f)...), " ")
}

// conditionWords says what else it takes for a finding's versions to break, or returns "".
// Someone who has asked about one toolchain needs no condition on toolchains.
func conditionWords(f query.Finding, oneToolchain bool) string {
	withVersions := func(names []string, versions map[string][]string) []string {
		return mapped(names, func(name string) string { return strings.TrimSpace(name + " " + versionRange(versions[name])) })
	}
	var conditions []string
	if len(f.With) > 0 {
		conditions = append(conditions, "together with "+plural.Series(withVersions(f.With, f.WithVersions), mostNames))
	}
	if len(f.WithOneOf) > 0 {
		conditions = append(conditions, "together with one of "+plural.Series(f.WithOneOf, mostNames))
	}
	if len(f.Victims) > 0 {
		conditions = append(conditions, "beside "+strings.Join(withVersions(f.Victims, f.VictimVersions), " or "))
	}
	switch {
	case oneToolchain:
	case len(f.WorksOn) > 0:
		conditions = append(conditions, "on some toolchains (not on "+toolchains(f.WorksOn)+")")
	case advisory.NeedsNewerRust(&f):
		conditions = append(conditions, "on a Rust that is too old for it")
	case advisory.NeedsNightly(&f):
		conditions = append(conditions, "on a Rust that is not nightly")
	}
	if len(conditions) == 0 {
		return ""
	}
	return "only " + strings.Join(conditions, ", and only ")
}

// banList is the findings as a tool sees them that can only forbid releases outright.
type banList struct {
	bans    []ban
	leftOut []string // a sentence on each finding that such a tool cannot express
}

// ban is the releases of one finding.
type ban struct {
	crate    string
	spans    []advisory.Span
	versions []string // those outside the spans
	reason   string
}

func newBanList(findings []query.Finding, oneToolchain bool) banList {
	var list banList
	for _, f := range findings {
		if condition := conditionWords(f, oneToolchain); condition != "" {
			sentence := "Left out: " + Title(f) + " breaks " + condition + "."
			if conditionWords(f, true) == "" {
				sentence += " Give blame a --toolchain on which it breaks to ban it there."
			}
			list.leftOut = append(list.leftOut, sentence)
			continue
		}
		if commits := advisory.Commits(f.Versions); len(commits) > 0 {
			list.leftOut = append(list.leftOut, "Left out: "+f.Crate+" "+versionRange(commits)+" is from git, and is no release.")
		}
		if b := newBan(f); len(b.spans)+len(b.versions) > 0 {
			list.bans = append(list.bans, b)
		}
	}
	return list
}

func newBan(f query.Finding) ban {
	b := ban{crate: f.Crate, spans: advisory.Spans(&f), reason: advisoryWords(f) + " The error: " + f.Signature}
	b.versions = slices.DeleteFunc(advisory.Releases(f.Versions), func(version string) bool {
		return slices.ContainsFunc(b.spans, func(span advisory.Span) bool { return span.Holds(version) })
	})
	return b
}
