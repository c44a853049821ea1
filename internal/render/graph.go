package render

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Graph writes a part of the graph as a picture, or in a format that drawing tools read.
// This file has the words and the colours, which all of those share.
func (o *Output) Graph(excerpt *graph.Excerpt) {
	switch o.Format {
	case JSON:
		o.JSON(excerpt)
	case SVG:
		o.write(GraphSVG(excerpt))
	case Mermaid:
		o.mermaid(excerpt)
	case GraphML:
		o.graphML(excerpt)
	default:
		o.dot(excerpt)
	}
}

// GraphNotes says what a picture lacks, and how to get it. They are for standard error.
func GraphNotes(excerpt *graph.Excerpt) (notes []string) {
	if len(excerpt.Nodes) == 0 {
		notes = append(notes, "there is no finding to draw; name a crate that these runs have, or add --each-run")
	}
	if excerpt.Untraced {
		notes = append(notes, "no known edge leads to these versions, so what brings them in is not drawn. "+addEdges)
	}
	if excerpt.Omitted > 0 {
		notes = append(notes, Count(excerpt.Omitted, "node")+" left out to keep the graph readable; --max-nodes raises the limit")
	}
	return notes
}

// nodeNumbers numbers the nodes by their ids. They go by number in every format, so that no name is ever syntax.
func nodeNumbers(excerpt *graph.Excerpt) map[string]int {
	numbers := map[string]int{}
	for i, node := range excerpt.Nodes {
		numbers[node.ID] = i
	}
	return numbers
}

// look is how a kind of node is drawn. Text always lies on its fill, so it can be read on any background.
type look struct {
	name               string // of its class, where a format has those
	fill, stroke, text string
	dashed             bool
}

// The looks. Each that says something of a node goes with a word in its label, for those who cannot tell the colours apart.
var (
	plainLook   = look{fill: "#f3f4f6", stroke: "#9ca3af", text: "#111827"}
	askedLook   = look{name: "asked", fill: "#dbeafe", stroke: "#2563eb", text: "#111827"}
	culpritLook = look{name: "culprit", fill: "#b91c1c", stroke: "#ef4444", text: "#ffffff"}
	suspectLook = look{name: "suspect", fill: "#fef3c7", stroke: "#d97706", text: "#111827"}
	victimLook  = look{name: "victim", fill: "#f3e8ff", stroke: "#9333ea", text: "#111827", dashed: true}
	failedLook  = look{name: "failed", fill: "#fee2e2", stroke: "#dc2626", text: "#111827"}
	passedLook  = look{name: "passed", fill: "#dcfce7", stroke: "#16a34a", text: "#111827"}
)

// These have about the same contrast with white as with a dark page.
const (
	edgeColour   = "#7b8494"
	effectColour = "#e5484d"
)

func lookOf(node graph.Node) look {
	switch {
	case node.Standing == answer.IsCulprit:
		return culpritLook
	case node.Standing == answer.IsVictim:
		return victimLook
	case node.Verdict != "":
		return suspectLook
	case node.Users != nil:
		return askedLook
	case node.Failed:
		return failedLook
	case node.Outcome == string(run.Pass):
		return passedLook
	}
	return plainLook
}

// isRounded holds for packages. Runs and projects have square corners.
func isRounded(node graph.Node) bool { return node.Kind == graph.PackageNode }

// labelLines returns what a node says, its name first.
func labelLines(node graph.Node) []string {
	var lines []string
	switch node.Kind {
	case graph.ProjectsNode:
		lines = projectsLines(*node.Projects)
	case graph.RunNode:
		lines = []string{cmp.Or(nodeName(node), "run "+node.ID), joinKnown(Toolchain(node.Toolchain), node.Outcome)}
	default:
		lines = []string{nodeName(node), familyLine(node.Family), standingLine(node), fareLine(node.Users)}
	}
	var known []string
	for _, line := range lines {
		if line != "" {
			known = append(known, Printable(line))
		}
	}
	return known
}

func nodeName(node graph.Node) string {
	if len(node.Versions) > 0 {
		return strings.TrimSpace(node.Name + " " + spanName(node.Versions, node.WholeLine))
	}
	name := Subject(strings.Trim(node.Name+"@"+crate.JoinCommit(node.Version, node.GitCommit), "@"))
	return strings.Replace(name, "@", " ", 1)
}

func familyLine(family []string) string {
	switch len(family) {
	case 0:
		return ""
	case 1:
		return "and " + family[0]
	}
	return "and " + number(len(family)) + " more of its family"
}

func standingLine(node graph.Node) string {
	word := standingWords[node.Standing].text
	switch {
	case node.Cause == string(run.InEnvironment):
		return word + ": the machine lacks something"
	case len(node.With) > 0:
		return word + ", beside " + plural.Series(node.With, 2)
	}
	return word
}

func fareLine(users *answer.Tally) string {
	switch {
	case users == nil || users.Projects == 0:
		return ""
	case users.Ratio != nil:
		return fmt.Sprintf("%s of %s fail, %s expected",
			number(users.FailedProjects), Count(users.Projects, "project"), number(int(math.Round(users.Expected))))
	}
	return Count(users.Projects, "project") + ", " + number(users.FailedProjects) + " failed"
}

func projectsLines(group graph.Projects) []string {
	var lines []string
	for i, count := range []int{group.Direct, group.ThroughOthers, group.Untraced} {
		how := []string{" directly", " through others", " by unknown paths"}[i]
		if count > 0 && len(lines) == 0 {
			lines = append(lines, projectsOf(count, group.Examined)+how)
		} else if count > 0 {
			lines = append(lines, shareOf(count, group.Examined)+how)
		}
	}
	return lines
}

// shareOf writes a count of projects as it is, or as a percentage where it is of a sample.
func shareOf(count, sample int) string {
	if sample == 0 {
		return number(count)
	}
	return fmt.Sprintf("%.0f%%", max(100*float64(count)/float64(sample), 1))
}

func projectsOf(count, sample int) string {
	if sample == 0 {
		return Count(count, "project")
	}
	return shareOf(count, sample) + " of users"
}

// edgeLines returns what an edge says. It takes the node that the edge leads to.
func edgeLines(edge graph.Edge, to graph.Node) []string {
	var lines []string
	if edge.Projects > 0 {
		lines = append(lines, projectsOf(edge.Projects, edge.Examined))
	}
	if phase := unseenPhase(edge); phase != "" {
		lines = append(lines, phase)
	}
	if edge.Via != "" {
		lines = append(lines, "via "+Printable(edge.Via))
	}
	if edge.Direct {
		lines = append(lines, "directly")
	}
	if edge.Effect != "" {
		lines = append(lines, effectWords(edge, to))
	}
	return lines
}

// effectWords are as sure as the verdict on what the edge leads to.
func effectWords(edge graph.Edge, to graph.Node) string {
	broken, failed := "perhaps broken by", "failed, perhaps in"
	if to.Verdict == answer.Culprit {
		broken, failed = "broken by", "failed in"
	}
	switch {
	case edge.Effect == graph.BrokenBy:
		return broken
	case edge.Runs > 0:
		return Count(edge.Runs, "run") + " " + failed
	}
	return failed
}

// unseenPhase labels an edge to a package that the run was not seen to build. It is "" for any other edge.
func unseenPhase(edge graph.Edge) string {
	if wasBuilt(edge.Phases) {
		return ""
	}
	return lastPhase(edge.Phases)
}
