package provenance

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/run"
)

var (
	commitID       = regexp.MustCompile(`^[0-9a-f]{40}(?:[0-9a-f]{24})?$`)
	repositoryName = regexp.MustCompile(`^[\w.-]+(?:/[\w.-]+)+$`)
)

// checkout is one step of actions/checkout.
type checkout struct {
	repository string
	commit     string
	ref        string
	isOwn      bool // of the repository that the workflow belongs to
}

// githubReader reads the lines of actions/runner, actions/checkout and the cache actions.
type githubReader struct {
	checkouts    []checkout
	inImage      bool // within the group of lines that describes the machine's image
	commitIsNext bool
	steps        cargoSteps
}

func (g *githubReader) read(text []byte, found *run.Provenance) {
	switch {
	case hasAnyPrefix(text, "##[group]", "##[endgroup]"):
		g.inImage = string(text) == "##[group]Runner Image" || string(text) == "##[group]Virtual Environment"
	case g.inImage:
		readImage(text, found)
	case hasPrefix(text, "Complete job name: "):
		found.Job = valueOf(text)
	case hasPrefix(text, "Syncing repository: "):
		g.checkouts = append(g.checkouts, checkout{repository: valueOf(text)})
	case hasAnyPrefix(text, "Cache restored successfully", "Cache restored from key: ", "Restored from cache key "):
		found.Cache = run.CacheHit
	case hasAnyPrefix(text, "No cache found.", "Cache not found for input keys: "):
		noteCacheMiss(found)
	case len(g.checkouts) > 0:
		g.readCheckout(text, &g.checkouts[len(g.checkouts)-1])
	}
}

// noteCacheMiss leaves a hit standing: a job may restore several caches, and any one can hide packages.
func noteCacheMiss(found *run.Provenance) {
	if found.Cache != run.CacheHit {
		found.Cache = run.CacheMiss
	}
}

func readImage(text []byte, found *run.Provenance) {
	switch {
	case hasAnyPrefix(text, "Image: ", "Environment: "):
		found.Runner = valueOf(text)
	case hasPrefix(text, "Version: ") && found.Runner != "":
		found.Runner += " " + valueOf(text)
	}
}

func (g *githubReader) readCheckout(text []byte, c *checkout) {
	switch {
	case c.commit != "":
	case g.commitIsNext:
		g.commitIsNext = false
		id := bytes.Trim(text, "'") // older versions quote the format, and so the answer
		if commitID.Match(id) {
			c.commit = string(id)
		}
	case hasPrefix(text, "Working directory is "):
		// The runner's workspace is WORK/NAME/NAME, after the workflow's own repository.
		name := path.Base(c.repository)
		c.isOwn = strings.Contains(strings.ReplaceAll(string(text), `\`, "/"), "/"+name+"/"+name)
	case !hasPrefix(text, "[command]"):
	case bytes.Contains(text, []byte(" log -1 --format=")):
		g.commitIsNext = true
	case bytes.Contains(text, []byte(" checkout ")) && bytes.Contains(text, []byte(" --force ")):
		c.ref = string(text[bytes.LastIndexByte(text, ' ')+1:])
	}
}

// finish takes the checkout of the workflow's own repository, or else the first.
func (g *githubReader) finish(found *run.Provenance) {
	found.Command = g.steps.command()
	if len(g.checkouts) == 0 {
		return
	}
	own := slices.IndexFunc(g.checkouts, func(c checkout) bool { return c.isOwn })
	chosen := g.checkouts[max(own, 0)]
	setRepository(found, chosen.repository)
	found.Commit = chosen.commit
	if strings.HasPrefix(chosen.ref, "refs/") { // anything else is a bare commit
		setRef(found, chosen.ref)
	}
}

func setRepository(found *run.Provenance, name string) {
	if repositoryName.MatchString(name) {
		found.Repository = name
	}
}

// proposedRef matches the refs under which GitHub, GitLab and Jenkins build a change that is not yet merged.
var proposedRef = regexp.MustCompile(`^(?:(?:pull|pr|merge-requests)/\d+/|gh-readonly-queue/|[PM]R-\d+$)`)

// setRef records a git ref as a branch. A tag keeps "tags/" and a pull request
// "pull/", so that neither is taken for the branch of the same name.
func setRef(found *run.Provenance, ref string) {
	for _, prefix := range []string{"refs/", "heads/", "remotes/", "origin/"} {
		ref = strings.TrimPrefix(ref, prefix)
	}
	found.Branch = ref
	found.PullRequest = proposedRef.MatchString(ref)
}
