// The view of one run: its error in its log, where it belongs, and its packages.

/**
 * The command that shows a run in full. The page holds its pattern, with the flags that name the runs.
 * @type {(id: string) => HTMLElement}
 */
function showCommand(id) {
  const pattern = /** @type {HTMLTemplateElement} */ (document.getElementById("show-command"));
  return element("code", {}, (pattern.content.textContent ?? "").replace("ID", () => id));
}

/** @type {(params: Params) => Promise<Child[]>} */
async function runView(params) {
  const data = await loadData();
  const run = data.runs.find((one) => one.id === params.id);
  if (!run) {
    const command = showCommand(params.id ?? "ID");
    return [element("h2", {}, "No such run"), element("p", {}, "It is not in this file. Try ", command, ".")];
  }
  return [
    element("h2", {}, nameOf(run), " ", element("span", { class: "standing" }, outcomeLabel(run.outcome))),
    runFacts(data, run),
    ...(run.outcome === "pass" ? [] : await excerptOf(run)),
    ...(await packagesOf(data, run)),
  ];
}

/** @type {(name: string, version: string) => HTMLElement} */
function packageLink(name, version) {
  return link(address("crate", { name, version }), version ? `${name}@${version}` : name);
}

/** @type {(items: Child[], separator: string) => Child[]} */
const joined = (items, separator) => items.flatMap((item, i) => (i ? [separator, item] : [item]));

/** @type {(data: Data, run: Run) => HTMLElement} */
function runFacts(data, run) {
  const { experiment, toolchain, side, job } = run.setting;
  const implicated = run.implicated.split(" ").filter(Boolean).map(splitPackage);
  const sets = [...data.sets].filter(([id, set]) => id === set.anchor && byId(id) && set.rows.includes(run.row));
  const log = run.url && element("a", { href: run.url, class: "log" }, "The whole log");
  /** @type {[string, Child[]][]} */
  const facts = [
    ["Toolchain", [toolchain]],
    ["Experiment", [[experiment, side].filter(Boolean).join(", ")]],
    ["Job", [job]],
    ["Put down to", [run.putDownTo, run.verdict && " ", run.verdict && verdictLabel(run.verdict)]],
    ["Surfaces in", [run.cause]],
    ["Error", [run.signature && element("code", {}, run.signature)]],
    ["Points at", joined(implicated.map(({ name, version }) => packageLink(name, version)), ", ")],
    ["Part of", joined(sets.map(([id, set]) => link(`#${id}`, set.title)), "; ")],
    ["Other runs", otherRuns(data, run)],
    ["Log", [log, log && " ", element("small", {}, run.source)]],
    ["In full", [showCommand(run.id)]],
  ];
  const known = facts.filter(([, value]) => value.some(Boolean));
  return element("dl", { class: "card facts" },
    known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/** @type {(data: Data, run: Run) => Child[]} */
function otherRuns(data, run) {
  const most = 6;
  const crate = run.subject && data.crates.get(fold(splitPackage(run.subject).name));
  const others = crate ? crate.asSubject.filter((other) => other !== run && other.subject === run.subject) : [];
  if (others.length > most) return [link(crateAddress(crate), count(others.length, "run"))];
  return joined(others.map((other) => {
    const where = other.setting.job || other.setting.toolchain || other.id;
    return link(address("run", { id: other.id }), `${other.outcome} on ${where}`);
  }), ", ");
}

/** @type {(run: Run) => Promise<Child[]>} */
async function excerptOf(run) {
  const title = element("h3", {}, "Excerpt");
  const excerpt = (await loadExcerpts())[run.row];
  if (!excerpt) return [title, caveat("It was left out to keep this file small.")];
  if (excerpt.n.length === 0) return [title, caveat("No log of this run was kept.")];
  const lines = excerpt.t.split("\n").map((text, i) => {
    const attributes = { "data-line": String(excerpt.n[i] || ""), class: excerpt.n[i] === run.line ? "evidence" : "" };
    return element("span", attributes, text);
  });
  return [title, element("pre", { class: "excerpt", tabindex: "0" }, lines)];
}

/** @type {(data: Data, run: Run) => Promise<Child[]>} */
async function packagesOf(data, run) {
  const lists = await loadLists();
  /** @type {(kind: "built"|"unbuilt", title: string) => Child[]} */
  const section = (kind, title) => {
    const had = data.packages.filter((one) => lists[kind][one.place].includes(run.row));
    if (had.length === 0) return [];
    const items = had.map((one) => {
      const verdict = data.crates.get(fold(one.name)).verdicts.find((v) => v.versions.includes(one.version));
      return element("li", {}, packageLink(one.name, one.version), verdict && " ", verdict && verdictLabel(verdict));
    });
    const list = element("ul", { class: `packages ${kind}` }, items);
    return [element("h3", {}, `${title}: ${count(had.length, "package")}`), list];
  };
  const parts = [...section("built", "Built"), ...section("unbuilt", "Not seen built")];
  if (run.row >= lists.wholeRows) {
    parts.push(caveat("Some much-used packages may be missing here, to keep this file small."));
  } else if (parts.length === 0) {
    parts.push(caveat("No package of this run is known. A log does not print what was cached."));
  }
  return parts;
}

