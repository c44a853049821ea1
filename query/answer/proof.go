package answer

// PackageProof is what a rebuild showed of one package, for one failure. Databases hold its JSON.
type PackageProof struct {
	Name      string   `json:"name"`                // of the crate
	Version   string   `json:"version"`             // in the failing lockfile, with its commit if it is from git
	Result    Proof    `json:"proof"`               // whether it causes the failure
	Signature string   `json:"signature"`           // of the failure
	LastGood  string   `json:"last_good,omitempty"` // the release before the fault, for a culprit
	FirstBad  string   `json:"first_bad,omitempty"` // the release that brought it
	FixedIn   string   `json:"fixed_in,omitempty"`  // the release that mends it
	MovedTo   string   `json:"moved_to,omitempty"`  // the release that the repair took, if it moved this package
	With      []string `json:"with,omitempty"`      // packages that must be there too, as name@version
	Victims   []string `json:"victims,omitempty"`   // what it keeps from compiling, as name@version or name
}
