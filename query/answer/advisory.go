package answer

// Advisory is the part of a culprit's finding that is handed to others, in an OSV record. Each field is that of
// [Finding]. It has no command, and nothing of where the logs were read.
type Advisory struct {
	ID        int64         `json:"id"`
	Crate     string        `json:"crate"`
	Versions  []string      `json:"versions"`
	Ranges    []ProvenRange `json:"ranges"`
	Proof     *Proof        `json:"proof"`
	Reason    Reason        `json:"reason"`
	Basis     Basis         `json:"basis"`
	Cause     string        `json:"cause"`
	Step      string        `json:"step"`
	Signature string        `json:"signature"`

	// These are the conditions on which it breaks.
	WithVersions   map[string][]string `json:"with_versions"`
	WithOneOf      []string            `json:"with_one_of"`
	VictimVersions map[string][]string `json:"victim_versions"`
	BreaksOn       []string            `json:"breaks_on"`
	WorksOn        []string            `json:"works_on"`

	Clean []CleanVersion `json:"clean"`

	// These are the evidence, and its limits.
	Subjects        int        `json:"subjects"`
	Projects        int        `json:"projects"`
	Comparison      Comparison `json:"comparison"`
	Examples        []Evidence `json:"examples"`
	InseparableFrom []string   `json:"inseparable_from"`
	MayBeVictim     bool       `json:"may_be_victim"`
}
