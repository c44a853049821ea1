package run

import "slices"

// Ruling is what one of the user's own rules said of a failure. It is stored with the run,
// so that it outlasts a new diagnosis that is made without the file of rules.
type Ruling struct {
	Label     string `json:"label"`
	Cause     Cause  `json:"cause,omitempty"`     // empty where the rule leaves the cause alone
	Blameless bool   `json:"blameless,omitempty"` // no package is implicated
}

// Overrule applies a ruling to a diagnosis.
func (f *Failure) Overrule(ruling Ruling) {
	f.Label = ruling.Label
	if ruling.Blameless || ruling.Cause == InInfrastructure || ruling.Cause == InSubject || ruling.Cause == InCompiler {
		f.Implicated = nil
	}
	if ruling.Blameless || ruling.Cause != "" && ruling.Cause != f.Cause {
		f.Leads = nil
	}
	if ruling.Cause == "" {
		return
	}
	f.Cause = ruling.Cause
	f.Implicated = slices.Clone(f.Implicated) // another sighting may share it
	for i := range f.Implicated {
		f.Implicated[i].Cause = ruling.Cause
	}
}

// keepRuling applies the ruling of another diagnosis of the same run, unless this one has its own.
func (r *Run) keepRuling(other *Run) {
	if r.Ruling != (Ruling{}) || other.Ruling == (Ruling{}) || r.Outcome == Pass {
		return
	}
	r.Ruling = other.Ruling
	f := &r.Failure
	f.Overrule(r.Ruling)
	if f.Line == 0 { // the line that the rule matched is all the evidence that there is
		f.Line = other.Failure.Line
		f.Evidence = other.Failure.Evidence
		f.Message = other.Failure.Message
		f.Signature = other.Failure.Signature
	}
}
