package catalog

// Declaration is a line of a manifest by which one of the project's packages depends on a crate.
type Declaration struct {
	Need
	Package string // whose manifest it is in
	Key     string // what the manifest calls the crate
	Table   Table
	Target  string // the platform that it is for, or empty for all
}

// Table is a kind of dependency.
type Table string

// The tables of a manifest.
const (
	Dependencies      Table = "dependencies"
	BuildDependencies Table = "build-dependencies"
	DevDependencies   Table = "dev-dependencies"
)

// AddArguments returns cargo's arguments for giving the declaration another requirement. They keep its other keys.
func (w *Workspace) AddArguments(d Declaration, requirement string) []string {
	arguments := []string{"add", d.Name + "@" + requirement}
	if len(w.Packages) > 1 {
		arguments = append(arguments, "-p", d.Package)
	}
	if d.Key != d.Name {
		arguments = append(arguments, "--rename", d.Key)
	}
	switch d.Table {
	case BuildDependencies:
		arguments = append(arguments, "--build")
	case DevDependencies:
		arguments = append(arguments, "--dev")
	}
	if d.Target != "" {
		arguments = append(arguments, "--target", d.Target)
	}
	return arguments
}

// Declaring returns the declarations that take a crate from a registry.
func (w *Workspace) Declaring(name string) []Declaration {
	var found []Declaration
	for _, d := range w.declarations {
		if d.Name == name {
			found = append(found, d)
		}
	}
	return found
}

// FindRoot returns the folder of the workspace that a folder lies in, or "" if it is in none.
func FindRoot(folder string) string {
	for _, above := range Ancestors(folder) {
		if m, err := readManifest(above); err == nil {
			return m.workspaceRoot().folder
		}
	}
	return ""
}
