package store

import "context"

// Upgrade says how far the upgrade of a database has got.
type Upgrade struct {
	Path       string
	Stage      UpgradeStage
	Done, Logs int // the kept logs that were read again, and how many there are
}

// UpgradeStage is a part of an upgrade.
type UpgradeStage int

// The stages, in order. Ended comes last, whether or not the upgrade succeeded.
const (
	Rereading UpgradeStage = iota
	Masking
	Compacting
	Ended
)

type upgradeKey struct{}

// OnUpgrade returns a context under which an upgrade calls tell, very often.
func OnUpgrade(ctx context.Context, tell func(Upgrade)) context.Context {
	return context.WithValue(ctx, upgradeKey{}, tell)
}

func tellUpgrade(ctx context.Context, progress Upgrade) {
	if tell, ok := ctx.Value(upgradeKey{}).(func(Upgrade)); ok {
		tell(progress)
	}
}
