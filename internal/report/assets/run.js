// The view of one run: its error in its log, where it belongs, and its packages.

/** @type {(params: Params) => Promise<View>} */
async function runView(params) {
  const data = await loadData();
  const run = data.runs.find((one) => one.id === params.id);
  if (!run) {
    const text = element("p", {}, "The run ", element("code", {}, params.id), " is not in this file.");
    return { title: "No such run", parts: [element("h2", {}, "No such run"), text] };
  }
  const where = [run.setting.job || run.setting.toolchain, run.started].filter(Boolean).join(", ");
  return {
    title: `${nameOf(run)}: ${run.outcome}${where && ` on ${where}`}`,
    parts: [
      element("h2", {}, nameOf(run), " ", element("span", { class: "standing" }, outcomeLabel(run.outcome))),
      runFacts(data, run),
      ...(run.outcome === "pass" ? [] : await excerptOf(run)),
      ...(await packagesOf(data, run, params)),
    ],
  };
}

/** @type {(name: string, version: string) => HTMLElement} */
function packageLink(name, version) {
  return link(address("crate", { name, version: version || unknownVersion }), version ? `${name}@${version}` : name);
}

/** @type {(data: Data, run: Run) => HTMLElement} */
function runFacts(data, run) {
  const { experiment, toolchain, side, job } = run.setting;
  const implicated = run.implicated.split(" ").filter(Boolean).map(splitPackage);
  const sets = [...data.sets].filter(([id, set]) => id === set.anchor && byId(id) && set.rows.includes(run.row));
  const log = run.url && element("a", { href: run.url, class: "log" }, "The whole log");
  /** @type {[string, Child[]][]} */
  const facts = [
    ["Built", [run.project && splitPackage(run.subject).name !== run.project && run.subject]],
    ["Started", [run.started && `${run.started} UTC`]],
    ["Commit", [run.commit]],
    ["Toolchain", [toolchain]],
    ["Experiment", [[experiment, side, run.change].filter(Boolean).join(", ")]],
    ["Job", [job]],
    ["Put down to", [run.putDownTo, run.verdict && " ", run.verdict && verdictLabel(run.verdict)]],
    ["Surfaces in", [run.cause]],
    ["Error", [run.signature && element("code", {}, run.signature)]],
    ["Points at", joined(implicated.map(({ name, version }) => packageLink(name, version)), ", ")],
    ["Part of", joined(sets.map(([id, set]) => link(`#${id}`, set.title)), "; ")],
    ["Other runs", otherRuns(data, run)],
    ["Log", [log, log && " ", element("small", {}, run.source)]],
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
  if (others.length > most) return [link(address("runs", { q: nameOf(run), sort: "-date" }), "All of them")];
  return joined(others.map((other) => {
    const where = [other.setting.job || other.setting.toolchain, other.started].filter(Boolean).join(", ") || other.id;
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

/**
 * A package of a run. It has no parent where the project asks for it directly, or where no edge is known.
 * @typedef {{one: Package, built: boolean, direct: boolean, parent?: Had, verdict?: Verdict}} Had
 * @type {(data: Data, run: Run) => Promise<Had[]>}
 */
async function hadBy(data, run) {
  const [unknownParent, projectParent, firstParent] = [0, 1, 2];
  const lists = await loadLists();
  const had = [];
  for (const one of data.packages) {
    const built = lists.built[one.place].includes(run.row);
    if (!built && !lists.unbuilt[one.place].includes(run.row)) continue;
    const verdict = data.crates.get(fold(one.name)).verdicts.find(({ versions }) => versions.includes(one.version));
    had.push({ one, built, verdict, direct: false });
  }
  const tree = (await loadTrees())[run.row];
  if (tree?.length !== had.length) return had; // a tree goes by places among all the run's packages
  tree.forEach((code, at) => {
    had[at].direct = code === projectParent;
    if (code !== unknownParent && code !== projectParent) had[at].parent = had[code - firstParent];
  });
  return had;
}

/** @type {(run: Run, to: Had) => HTMLElement} */
function pathTo(run, to) {
  const steps = [to];
  while (steps[0].parent) steps.unshift(steps[0].parent);
  const start = steps[0].direct ? [nameOf(run)] : [nameOf(run), element("i", {}, "a path that no known edge shows")];
  return element("p", { class: "path" }, joined([...start, ...steps.map(({ one }) => packageLink(one.name, one.version))], " → "));
}

/** @type {(data: Data, run: Run, params: Params) => Promise<Child[]>} */
async function packagesOf(data, run, params) {
  const had = await hadBy(data, run);
  /** @type {(item: Had) => HTMLElement} */
  const listed = (item) => {
    const { one, direct, parent, verdict } = item;
    const name = `${one.name}@${one.version}`;
    const isOpen = params.why === name;
    const why = parent && control(address("run", { ...params, why: isOpen ? "" : name }), `why-${one.place}`, "why");
    if (why) {
      why.setAttribute("aria-label", `Why is ${name} in the build?`);
      why.setAttribute("aria-expanded", String(isOpen));
    }
    const marks = [direct && element("span", { class: "tag direct" }, "direct"), verdict && verdictLabel(verdict), why];
    return element("li", {}, joined([packageLink(one.name, one.version), ...marks.filter(Boolean)], " "), isOpen && pathTo(run, item));
  };
  /** @type {(kind: string, title: string, items: Had[]) => Child[]} */
  const section = (kind, title, items) => items.length === 0 ? [] : [
    element("h3", {}, `${title}: ${count(items.length, "package")}`),
    element("ul", { class: `packages ${kind}` }, items.map(listed)),
  ];

  const pointedAt = run.implicated.split(" ");
  /** @type {(one: Package) => boolean} */
  const isOfInterest = ({ name, version }) => pointedAt.includes(`${name}@${version}`) ||
    (run.verdict?.crate === name && run.verdict.versions.includes(version)) || fold(name) === fold(params.crate ?? "");
  const bearing = had.filter(({ one, direct, parent }) => (direct || parent) && isOfInterest(one));
  const parts = [
    bearing.length > 0 && element("h3", {}, "Why it is in the build"),
    ...bearing.map((item) => pathTo(run, item)),
    ...section("built", "Built", had.filter(({ built }) => built)),
    ...section("unbuilt", "Not seen built", had.filter(({ built }) => !built)),
  ];
  if (run.row >= (await loadLists()).wholeRows) {
    parts.push(caveat("Some much-used packages may be missing here, and with them the paths, to keep this file small."));
  } else if (had.length === 0) {
    parts.push(caveat("No package of this run is known. A log does not print what was cached."));
  } else if (!had.some(({ direct, parent }) => direct || parent)) {
    parts.push(caveat("This file does not say what brings these in. A log has no edges; they come from the run's lockfile."));
  }
  return parts;
}
