package workbench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/text"
)

// settings is a TOML file of Cargo's, or a table in one. It has no type, since an edit must keep unknown keys.
type settings = map[string]any

// editSettings returns the text of a TOML file after an edit. If that changes nothing, it is the text as it stands.
func editSettings(path string, edit func(settings)) (data []byte, changed bool, err error) {
	if data, err = os.ReadFile(path); err != nil {
		return nil, false, err
	}
	if data, changed, err = editText(data, edit); err != nil {
		return nil, false, fmt.Errorf("%s: %w", path, err)
	}
	return data, changed, nil
}

// editText is editSettings for a text.
func editText(data []byte, edit func(settings)) (edited []byte, changed bool, err error) {
	before, after := settings{}, settings{}
	for _, all := range []*settings{&before, &after} {
		if err := toml.Unmarshal(text.Decode(slices.Clone(data)), all); err != nil {
			return nil, false, err
		}
	}
	edit(after)
	if reflect.DeepEqual(before, after) {
		return data, false, nil
	}
	data, err = toml.Marshal(after)
	return data, true, err
}

// mapStrings changes each string in a TOML value, in place, and returns the value.
func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		for i := range value {
			value[i] = mapStrings(value[i], change)
		}
	case settings:
		for key := range value {
			value[key] = mapStrings(value[key], change)
		}
	}
	return value
}

// liesBelow reports whether the tree is under the folder that a configuration file applies to.
func (t *tree) liesBelow(file catalog.File) bool {
	folder := filepath.Dir(file.Via)
	return filepath.Base(folder) == ".cargo" && within(filepath.Dir(folder), t.top)
}

// seesOriginal reports whether an unconfined cargo in the tree reads a configuration file from its real place.
func (t *tree) seesOriginal(file catalog.File) bool { return t.liesBelow(file) || isInCargoHome(file) }

func isInCargoHome(file catalog.File) bool { return filepath.Dir(file.Via) == catalog.Home() }

// putConfig adds one of Cargo's configuration files to a layout, with an edit. What it includes is read in the tree too.
func (t *tree) putConfig(l layout, file catalog.File, edit func(settings)) error {
	data, _, err := editSettings(file.Path, func(all settings) {
		mapStrings(all["include"], func(path string) string {
			if filepath.IsAbs(path) {
				return t.at(path)
			}
			return path
		})
		registries := localRegistries(all, file.Base())
		edit(all)
		// Cargo unpacks a local registry's packages anew for each path that it has, and in the sandbox it cannot.
		for name, folder := range registries {
			if source, kept := sourcesIn(all)[name].(settings); kept {
				source["local-registry"] = folder
			}
		}
	})
	l.putText(file.Path, data)
	return err
}

func sourcesIn(all settings) settings {
	sources, _ := all["source"].(settings)
	return sources
}

// localRegistries returns the absolute path of each local registry, by the name of its source.
func localRegistries(all settings, base string) map[string]string {
	folders := map[string]string{}
	for name, value := range sourcesIn(all) {
		source, _ := value.(settings)
		if path, ok := source["local-registry"].(string); ok {
			folders[name] = catalog.Under(base, path)
		}
	}
	return folders
}

// filesNamedIn returns the files that a configuration names by relative paths, such as a runner or a linker.
func filesNamedIn(file catalog.File) []string {
	var paths []string
	// The file was read when the project was opened.
	_, _, _ = editSettings(file.Path, func(all settings) {
		mapStrings([]any{all["build"], all["target"], all["env"]}, func(value string) string {
			for word := range strings.FieldsSeq(value) {
				if path := filepath.Join(file.Base(), word); strings.Contains(word, "/") && exists(path) && !isFolder(path) {
					paths = append(paths, path)
				}
			}
			return value
		})
	})
	return paths
}

// editSources takes out the replacements that lead to a vendor folder, if the trials go past it.
func (b *Bench) editSources(all settings) {
	sources := sourcesIn(all)
	for name := range sources {
		source, _ := sources[name].(settings)
		if replacement, _ := source["replace-with"].(string); b.pastVendor && b.project.config.IsVendor(replacement) {
			delete(sources, name)
		}
	}
}

// dropSecrets takes out of a Cargo configuration what only fetching needs: tokens, and a proxy's password.
func dropSecrets(all settings) {
	http, _ := all["http"].(settings)
	if proxy, _ := http["proxy"].(string); strings.Contains(proxy, "@") {
		delete(http, "proxy")
	}
	named, _ := all["registries"].(settings)
	for _, value := range append(slices.Collect(maps.Values(named)), all["registry"]) {
		registry, _ := value.(settings)
		delete(registry, "token")
		delete(registry, "secret-key")
	}
}
