package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/secret"
	"depgraph/internal/source"
)

// splitJoined replaces a run whose log holds the plain logs of several projects with a run for each.
// It does so only where they are sure to get the ids that ingesting the file would give them.
// Any other such run stays one until its file is ingested again.
func (re *rereader) splitJoined(ctx context.Context, whole *run.Run) (split bool, err error) {
	if whole.Mode != "" || whole.Ruling != (run.Ruling{}) {
		return false, nil
	}
	at := source.Place{Origin: whole.Log.Origin, Member: whole.Log.Member}
	logs := source.Logs(nil, at, source.CraterPath{}, bytes.Clone(re.text))
	isPlain := !slices.ContainsFunc(logs, func(log source.Log) bool { return log.Job != 0 || source.IsCraterLog(log.Text) })
	// An id is a hash of the text before it was masked, so a log that had secrets cannot give it.
	if len(logs) < 2 || !isPlain || logs[0].Whole != whole.Log.Digest {
		return false, nil
	}
	given, known := whole.Given()
	if !known {
		return false, nil
	}
	if _, err := re.Retire(ctx, Identity{ID: whole.ID, Digest: whole.Log.Digest}); err != nil {
		return false, err
	}
	for _, log := range logs {
		if err := re.addPart(ctx, whole, given, log); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (re *rereader) addPart(ctx context.Context, whole *run.Run, given run.Given, log source.Log) error {
	secret.Mask(log.Text)
	part, recognised := ReadKept(re.parser, log.Text)
	if !recognised {
		return nil
	}
	part.ID = given.ID(log.Digest)
	part.Experiment = given.Experiment
	part.Toolchain = cmp.Or(given.Toolchain, part.Toolchain)
	part.Side = cmp.Or(given.Side, part.Side)
	part.Labels = given.Labels
	if subject := crate.ParsePackage(given.Subject); subject.Name != "" && (subject.Version != "" || subject.Name != part.Subject.Name) {
		part.Subject = subject
	}
	part.Provenance = part.Or(whole.Provenance)
	part.Log = run.Log{
		Origin: log.Origin, Member: log.Member, Digest: log.Digest, Size: len(log.Text), Kept: Compress(nil, log.Text),
	}
	if _, err := re.Add(ctx, &part); err != nil {
		return err
	}
	return re.do(ctx, "INSERT OR IGNORE INTO lockfile_given SELECT ?, lockfile, outright FROM lockfile_given WHERE run = ?",
		int64(part.ID), int64(whole.ID))
}
