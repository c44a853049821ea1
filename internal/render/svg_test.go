package render

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"depgraph/graph"
	"depgraph/query/answer"
)

type svgGroup struct {
	Rects []struct {
		X      float64 `xml:"x,attr"`
		Y      float64 `xml:"y,attr"`
		Width  float64 `xml:"width,attr"`
		Height float64 `xml:"height,attr"`
		Fill   string  `xml:"fill,attr"`
	} `xml:"rect"`
	Texts []struct {
		Y    float64 `xml:"y,attr"`
		Size float64 `xml:"font-size,attr"`
		Text string  `xml:",chardata"`
	} `xml:"text"`
}

func (g svgGroup) text() string {
	var text strings.Builder
	for _, line := range g.Texts {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

func TestEveryLabelLiesWholeOnItsFill(t *testing.T) {
	long := strings.Repeat("長", 30) + strings.Repeat("w", 90) + `</text><script>`
	users := &answer.Tally{Projects: 1200, FailedProjects: 900, Expected: 300, Ratio: &answer.Estimate{}}
	excerpt := &graph.Excerpt{
		Omitted: 3,
		Nodes: []graph.Node{
			{ID: "a", Kind: graph.PackageNode, Name: "leaf", Version: "1.0.1", Verdict: answer.Culprit, Standing: answer.IsCulprit, Users: users},
			{ID: "b", Kind: graph.PackageNode, Name: "stem", Versions: []string{"0.2.0", "0.2.4"}, WholeLine: true, Standing: answer.IsVictim},
			{ID: "c", Kind: graph.RunNode, Name: long, Outcome: "build-fail", Failed: true},
			{ID: "d", Kind: graph.ProjectsNode, Projects: &graph.Projects{Direct: 50, ThroughOthers: 1, Examined: 200}},
		},
		Edges: []graph.Edge{{From: "b", To: "a", Effect: graph.BrokenBy}, {From: "c", To: "b", Via: long}, {From: "d", To: "b"}, {From: "a", To: "a"}},
	}
	var picture struct {
		Width  float64    `xml:"width,attr"`
		Height float64    `xml:"height,attr"`
		Groups []svgGroup `xml:"g"`
		Loose  []string   `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(GraphSVG(excerpt)), &picture); err != nil || len(picture.Loose) > 0 {
		t.Fatalf("%v; text without a fill: %q", err, picture.Loose)
	}

	fills := map[string]string{}
	var all strings.Builder
	for _, g := range picture.Groups {
		box := g.Rects[0]
		if box.X < 0 || box.Y < -0.1 || box.X+box.Width > picture.Width-svgMargin || box.Y+box.Height > picture.Height-svgMargin {
			t.Errorf("%q is outside the picture", g.text())
		}
		for _, line := range g.Texts {
			const widestFont = 0.603 // DejaVu Sans Mono and Menlo
			if float64(ansi.StringWidth(line.Text))*line.Size*widestFont > box.Width || line.Y-line.Size < box.Y || line.Y > box.Y+box.Height {
				t.Errorf("%q is outside its box", line.Text)
			}
		}
		fills[g.text()] = box.Fill
		all.WriteString(strings.ReplaceAll(g.text(), "\n", ""))
	}
	culprit, victim := fills["leaf 1.0.1\nculprit\n900 of 1,200 projects fail, 300\nexpected\n"], fills["stem 0.2.x\nvictim\n"]
	if culprit == "" || victim == "" || culprit == victim || fills["25% of users directly\n1% through others\n"] == "" || fills["broken by\n"] == "" {
		t.Errorf("the labels and their fills are %q", fills)
	}
	if strings.Count(all.String(), long) != 2 || !strings.Contains(all.String(), "3 nodes left out") {
		t.Errorf("some text is lost: %s", &all)
	}
}
