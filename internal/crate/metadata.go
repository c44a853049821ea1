package crate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

var metadataStart = regexp.MustCompile(`^\s*\{\s*"packages"\s*:\s*\[`)

// IsMetadata reports whether text looks like the output of `cargo metadata`.
func IsMetadata(text []byte) bool {
	const nearStart = 64
	isJSON := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
	isBuildLog := bytes.HasPrefix(text, []byte(`{"reason"`)) // from --message-format=json
	if !isJSON || isBuildLog {
		return false
	}
	// A file that was cut short has only its start to be known by.
	return bytes.Contains(text, []byte(`"workspace_members"`)) || metadataStart.Match(text[:min(len(text), nearStart)])
}

// ParseMetadata reads `cargo metadata --format-version 1`.
func ParseMetadata(text []byte) (*Resolution, error) {
	var metadata struct {
		Packages []struct {
			ID, Name, Version string
			Source            Source
		}
		Resolve *struct {
			Nodes []struct {
				ID           string
				Dependencies []string
			}
		}
	}
	if err := json.Unmarshal(text, &metadata); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("byte %d: %w; run `cargo metadata` again", syntax.Offset, err)
		}
		return nil, fmt.Errorf("%w; run `cargo metadata --format-version 1`", err)
	}
	if metadata.Resolve == nil {
		return nil, errors.New("it has no `resolve`; run `cargo metadata` without --no-deps")
	}
	resolution := &Resolution{Source: FromMetadata}
	byID := map[string]int{}
	for _, p := range metadata.Packages {
		if !IsName(p.Name) || !IsVersion(p.Version) {
			return nil, fmt.Errorf("package %q lacks a valid name or version; run `cargo metadata` again", p.ID)
		}
		byID[p.ID] = len(resolution.Nodes)
		resolution.Nodes = append(resolution.Nodes, Resolved{
			Name:    p.Name,
			Version: JoinCommit(p.Version, p.Source.Commit()),
			Member:  p.Source.IsPath(),
			Origin:  &Origin{Source: p.Source},
		})
	}
	for _, node := range metadata.Resolve.Nodes {
		for _, dep := range node.Dependencies {
			from, knownFrom := byID[node.ID]
			to, knownTo := byID[dep]
			if !knownFrom || !knownTo {
				return nil, fmt.Errorf("the edge from %q to %q leaves `packages`; run `cargo metadata` again",
					node.ID, dep)
			}
			resolution.Nodes[from].Deps = append(resolution.Nodes[from].Deps, to)
		}
	}
	return resolution, nil
}
