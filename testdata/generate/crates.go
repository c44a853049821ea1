package main

import "fmt"

// source is a crate, published to the registry or tested as a subject.
type source struct {
	name, version string
	deps          []dependency
	lib, build    string
	checkOnly     bool
}

type dependency struct{ name, requirement, target string }

func on(name, version string) dependency { return dependency{name, "=" + version, ""} }

// elsewhere is downloaded and never built.
func elsewhere(name, version string) dependency {
	return dependency{name, "=" + version, "cfg(windows)"}
}

const passingTest = "\n#[test]\nfn works() {}\n"

// gpuCrates bear real names, so they do only what the real ones did in five logs of Crater's:
// cudarc 0.19.3 panicked on a machine without libcuda, and the rest were checked or only downloaded.
func gpuCrates() []source {
	return []source{
		{name: "libloading", version: "0.9.0", lib: `extern "C" { fn dlopen(name: *const std::ffi::c_char, flags: i32) -> *mut u8; }
pub fn loads(name: &str) -> bool {
    let name = std::ffi::CString::new(name).unwrap();
    unsafe { !dlopen(name.as_ptr(), 1).is_null() }
}`},
		{name: "cudarc", version: "0.18.2"},
		{name: "cudarc", version: "0.19.3", deps: []dependency{on("libloading", "0.9.0")}, lib: `pub fn init() {
    if !libloading::loads("libcuda.so") {
        panic!("Unable to dynamically load the \"cuda\" shared library: no libcuda.so");
    }
}`},
		{name: "cudarc", version: "0.19.4"},
		{name: "wgpu", version: "29.0.1"},
		{name: "cubecl-cuda", version: "0.10.0-pre.2", deps: []dependency{on("cudarc", "0.19.3")}, lib: "pub use cudarc::init;"},
		{name: "cubecl", version: "0.9.0-pre.6", deps: []dependency{elsewhere("cudarc", "0.18.2")}},
		{name: "cubecl", version: "0.10.0-pre.2", deps: []dependency{on("cubecl-cuda", "0.10.0-pre.2")}, lib: "pub use cubecl_cuda::init;"},
		{name: "cubecl", version: "0.10.0-pre.3", deps: []dependency{elsewhere("cudarc", "0.19.4"), on("wgpu", "29.0.1")}},
	}
}

func gpuSubjects() []source {
	return []source{
		{name: "sample-cuda", version: "0.1.0", deps: []dependency{on("cubecl", "0.10.0-pre.2")}, lib: "#[test]\nfn finds_a_device() { cubecl::init() }"},
		{name: "sample-rocm", version: "0.1.0", deps: []dependency{on("cubecl", "0.9.0-pre.6")}, checkOnly: true},
		{name: "sample-attention", version: "0.1.0", deps: []dependency{on("cubecl", "0.10.0-pre.3")}, checkOnly: true},
		{name: "sample-kernels", version: "0.1.0", deps: []dependency{on("libloading", "0.9.0")}, lib: "#[test]\nfn sums_to_one() { assert_eq!(1 + 1, 1) }"},
		{name: "sample-onnx", version: "0.1.0", lib: passingTest},
	}
}

const detectNightly = `fn main() {
    println!("cargo:rustc-check-cfg=cfg(nightly)");
    let version = std::process::Command::new(std::env::var("RUSTC").unwrap()).arg("-V").output().unwrap();
    if String::from_utf8_lossy(&version.stdout).contains("nightly") { println!("cargo:rustc-cfg=nightly") }
}`

func inventedCrates() []source {
	anyTickmark := []dependency{{"tickmark", "^0.3", ""}}
	return []source{
		{name: "tickmark", version: "0.3.1", build: detectNightly, lib: "#![cfg_attr(nightly, feature(tick_intrinsics))]"},
		{name: "tickmark", version: "0.3.4"},
		{name: "calendrel", version: "1.2.0", deps: anyTickmark},
		{name: "logloom", version: "0.8.0", deps: anyTickmark},
		{name: "quillhash", version: "2.0.0", build: detectNightly, lib: "pub fn seed() -> u64 {\n    #[cfg(nightly)]\n    return 7u32;\n    7\n}"},
		{name: "lumenbus-sys", version: "0.2.0", build: "fn main() { panic!(\"The system library `lumenbus` required by crate `lumenbus-sys` was not found.\") }"},
		{name: "fernglyph", version: "1.0.0", lib: "#[macro_export]\nmacro_rules! start { () => {} }"},
		{name: "fernglyph", version: "1.1.0", lib: "#[macro_export]\nmacro_rules! start { () => { extern \"C\" { fn glyph_table_init(); } unsafe { glyph_table_init() } } }"},
	}
}

func inventedSubjects() (subjects []source) {
	add := func(names []string, lib, build string, deps ...dependency) {
		for _, name := range names {
			subjects = append(subjects, source{name: name, version: fmt.Sprintf("0.%d.0", 1+len(name)%4), deps: deps, lib: lib, build: build})
		}
	}
	old, fixed := on("tickmark", "0.3.1"), on("tickmark", "0.3.4")
	add([]string{"alder-cli", "birch-sync", "cedar-api", "dogwood"}, passingTest, "", on("calendrel", "1.2.0"), old)
	add([]string{"elm-agent", "fir-proxy"}, passingTest, "", on("logloom", "0.8.0"), old)
	add([]string{"ginkgo-db"}, passingTest, "", old)
	add([]string{"hazel-web", "ironwood", "juniper-mail"}, passingTest, "", on("calendrel", "1.2.0"), fixed)
	add([]string{"katsura", "larch-fmt"}, passingTest, "", on("logloom", "0.8.0"), fixed)
	add([]string{"maple-index", "nutmeg"}, passingTest, "", on("quillhash", "2.0.0"))
	add([]string{"oak-panel", "pine-tray"}, passingTest, "", on("lumenbus-sys", "0.2.0"))
	const startsGlyphs = "#[test]\nfn renders() { fernglyph::start!(); }"
	add([]string{"quince-pdf", "rowan-term", "spruce-plot", "teak-label", "tupelo"}, startsGlyphs, "", on("fernglyph", "1.1.0"))
	add([]string{"umbra-ui", "vine-chart", "walnut-map", "wattle"}, startsGlyphs, "", on("fernglyph", "1.0.0"))
	add([]string{"yew-parse"}, "#[test]\nfn rounds() { assert!(!cfg!(nightly), \"rounding changed\") }", detectNightly)
	add([]string{"zelkova"}, "#[test]\nfn settles() { if cfg!(nightly) { std::thread::sleep(std::time::Duration::from_secs(20)) } }", detectNightly)
	add([]string{"acacia-old"}, "pub fn size() -> usize { \"large\" }", "")
	add([]string{"aspen", "balsa", "beech", "cork", "ebony", "holly", "linden", "myrtle"}, passingTest, "")
	return subjects
}
