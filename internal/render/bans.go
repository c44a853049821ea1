package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const bansHeading = "Versions that are known to break, from `depgraph blame`."

// cargoDeny writes a configuration for `cargo deny check bans`.
func (o *Output) cargoDeny(list banList) {
	o.line("# ", bansHeading)
	for _, sentence := range list.leftOut {
		o.line("# ", Printable(sentence))
	}
	o.line("[bans]")
	o.line("deny = [")
	for _, b := range list.bans {
		// After an @ comes an exact version. After a colon comes a requirement, in which a bare version would be a range.
		specs := mapped(b.versions, func(version string) string { return b.crate + "@" + version })
		for _, span := range b.spans {
			specs = append(specs, b.crate+":"+span.Requirement())
		}
		for _, spec := range specs {
			o.line("  { crate = ", tomlString(spec), ", reason = ", tomlString(b.reason), " },")
		}
	}
	o.line("]")
}

// tomlString quotes a text. Once the control characters are gone, Go's escapes are TOML's too.
func tomlString(text string) string { return strconv.Quote(Printable(text)) }

type renovatePreset struct {
	Schema       string         `json:"$schema"`
	Description  []string       `json:"description"`
	PackageRules []renovateRule `json:"packageRules"`
}

type renovateRule struct {
	Description       []string `json:"description"`
	MatchDatasources  []string `json:"matchDatasources"`
	MatchPackageNames []string `json:"matchPackageNames"`
	AllowedVersions   string   `json:"allowedVersions"`
}

// renovate writes a preset. It has one rule for each crate, since a later rule's allowedVersions replaces an earlier one's.
func (o *Output) renovate(list banList) {
	byCrate := map[string][]ban{}
	for _, b := range list.bans {
		byCrate[b.crate] = append(byCrate[b.crate], b)
	}
	crates := distinct(mapped(list.bans, func(b ban) string { return b.crate }))
	o.JSON(renovatePreset{
		Schema:       "https://docs.renovatebot.com/renovate-schema.json",
		Description:  mapped(slices.Concat([]string{bansHeading}, list.leftOut), renovateText),
		PackageRules: mapped(crates, func(name string) renovateRule { return newRenovateRule(byCrate[name]) }),
	})
}

func newRenovateRule(bans []ban) renovateRule {
	rule := renovateRule{MatchDatasources: []string{"crate"}, MatchPackageNames: []string{bans[0].crate}}
	var patterns []string
	for _, b := range bans {
		rule.Description = append(rule.Description, renovateText(b.reason))
		for _, version := range b.versions {
			withoutBuild, _, _ := strings.Cut(version, "+")
			patterns = append(patterns, regexp.QuoteMeta(withoutBuild))
		}
		for _, span := range b.spans {
			patterns = append(patterns, span.Patterns()...)
		}
	}
	rule.AllowedVersions = `!/^(` + strings.Join(distinct(patterns), "|") + `)(\+.*)?$/`
	return rule
}

// renovateText escapes a description, which Renovate may show as Markdown in a pull request.
func renovateText(text string) string { return markdownLine([]Span{Words(text)}) }
