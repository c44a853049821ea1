// The list of crates, and the view of one: its versions, their verdicts and their runs.

/** @type {(crate: Crate) => string} */
const crateAddress = (crate) => address("crate", { name: crate.name });

/** @type {(verdict: Verdict) => HTMLElement} */
function verdictLabel(verdict) {
  const href = byId(verdict.id) ? `#${verdict.id}` : address("runs", { set: verdict.id });
  return element("a", { href, class: `verdict ${verdict.word}` }, verdict.word);
}

/**
 * Returns the crates whose names hold a text: those with findings first and in their order, then the most built.
 * @type {(data: Data, query: string) => Crate[]}
 */
function cratesMatching(data, query) {
  const wanted = fold(splitPackage(query.trim()).name);
  const found = [];
  for (const [key, crate] of data.crates) {
    if (key.includes(wanted)) found.push(crate);
  }
  /** @type {(crate: Crate) => number} */
  const rank = (crate) => crate.verdicts[0]?.rank ?? Number.MAX_SAFE_INTEGER;
  return found.sort((a, b) => rank(a) - rank(b) || b.built - a.built || (a.name < b.name ? -1 : 1));
}

/** @type {(params: Params) => Promise<Child[]>} */
async function cratesView(params) {
  const matching = cratesMatching(await loadData(), params.q ?? "");
  const { shown, pager, onward } = paged(matching, "crates", params, "No crate matches.");
  const rows = shown.map((crate) =>
    element("tr", { "data-opens": crateAddress(crate) },
      element("td", { class: "key" }, link(crateAddress(crate), crate.name)),
      element("td", {}, crate.verdicts.slice(0, 3).map(verdictLabel)),
      figure(crate.versions.length, "versions"),
      figure(crate.built, "built"),
      figure(crate.failed, "failed"),
      figure(crate.asSubject.length, "as a subject")));
  const figures = ["Versions", "Times built", "In failed runs", "As a subject"].map((text) => heading(text, "figure"));
  const headings = [heading("Crate"), heading("Verdict"), ...figures];
  return [element("h2", {}, "Crates"), pager, rows.length > 0 && table("crates", headings, rows), onward];
}

/**
 * Returns the rows of the runs that had a crate, and how many more were left out of the file.
 * @param {Crate} crate
 * @param {{version?: string, how?: string}} only how is built or unbuilt; without it, subjects count too
 * @returns {Promise<{rows: Set<number>, missing: number}>}
 */
async function rowsOfCrate(crate, { version, how }) {
  const lists = await loadLists();
  const rows = new Set();
  let missing = 0;
  for (const one of crate.versions) {
    if (version && one.version !== version) continue;
    for (const kind of ["built", "unbuilt"]) {
      if (how && how !== kind) continue;
      for (const row of lists[kind][one.place]) rows.add(row);
      missing += one[kind] - lists[kind][one.place].length;
    }
  }
  for (const run of crate.asSubject) {
    if (!how && (!version || splitPackage(run.subject).version === version)) rows.add(run.row);
  }
  return { rows, missing };
}

/** @type {(params: Params) => Promise<Child[]>} */
async function crateView(params) {
  const data = await loadData();
  const name = params.name ?? "";
  const crate = data.crates.get(fold(name));
  if (!crate) {
    return [element("h2", {}, name), element("p", {}, "No run here had this crate. ", link("#crates", "All crates"))];
  }
  const { rows, missing } = await rowsOfCrate(crate, params);
  const how = new Map([["built", " that built"], ["unbuilt", " not seen to build"]]).get(params.how);
  const title = `Runs${how ?? " with"} ${crate.name} ${params.version ?? ""}`;
  const narrowed = params.version || params.how;
  return [
    ...cratePanel(crate, params.version),
    element("h3", { id: "crate-runs" }, title, narrowed && link(crateAddress(crate), "All of its runs")),
    missingRuns(missing),
    ...runTable([...rows].map((row) => data.runs[row]), "crate", params),
  ];
}

/** @type {(crate: Crate, chosen?: string) => Child[]} */
function cratePanel(crate, chosen) {
  const findings = [...crate.verdicts, ...crate.partyTo].map((verdict) =>
    element("li", {}, verdictLabel(verdict), " ", element("b", {}, verdict.title), `: ${verdict.summary} `,
      link(address("runs", { set: verdict.id }), "Show the runs")));
  const breaks = crate.history.map((sentence) => element("li", {}, sentence));
  const facts = [
    findings.length + breaks.length === 0 && "No finding is about it.",
    crate.asSubject.length > 0 && `It is the subject of ${count(crate.asSubject.length, "run")}.`,
  ];
  const figures = ["Built", "Failed", "Passed", "Not seen built"].map((text) => heading(text, "figure"));
  const rows = crate.versions.map((one) => versionRow(crate, one, chosen));
  return [
    element("h2", {}, link(crateAddress(crate), crate.name)),
    findings.length > 0 && element("ul", { class: "card lines" }, findings),
    breaks.length > 0 && element("ul", { class: "card lines breaks" }, breaks),
    element("p", { class: "lead" }, facts.filter(Boolean).join(" ")),
    rows.length > 0 && table("versions", [heading("Version"), heading("Verdict"), ...figures, heading("")], rows),
    rows.length > 0 && caveat("Failed counts the runs that built a version and failed for any reason, so it accuses " +
      "nothing. Not seen built counts those that only downloaded or locked it, or whose error points at it."),
  ];
}

/** @type {(crate: Crate, one: Package, chosen?: string) => HTMLElement} */
function versionRow(crate, one, chosen) {
  /** @type {(more: Params) => string} */
  const runs = (more) => address("crate", { name: crate.name, version: one.version, ...more });
  /** @type {(verdict: Verdict) => boolean} */
  const accuses = (verdict) => (one.version ? verdict.versions.includes(one.version) : verdict.versions.length === 0);
  const labels = crate.verdicts.filter(accuses).map(verdictLabel);
  if (crate.verdicts.some((verdict) => verdict.ways.includes(one.version))) {
    labels.push(element("span", { class: "verdict way-out" }, "way out"));
  }
  const shares = [["failed", one.failed], ["pass", one.passed]].filter(([, n]) => n > 0);
  const bar = shares.map(([outcome, n]) => element("i", { class: outcome, style: `flex-grow: ${n}` }));
  return element("tr", chosen && one.version === chosen ? { "aria-current": "true" } : {},
    element("td", { class: "key" }, link(runs({}), one.version || "version unknown")),
    element("td", {}, labels),
    figure(one.built, "built", runs({ how: "built" })),
    figure(one.failed, "failed", runs({ how: "built", outcome: "failed" })),
    figure(one.passed, "passed", runs({ how: "built", outcome: "pass" })),
    figure(one.unbuilt, "not seen built", runs({ how: "unbuilt" })),
    element("td", { class: "shares", "aria-hidden": "true" }, element("div", { class: "bar" }, bar)));
}

/**
 * What a search shows above its runs: the crate that it names, and others with the text in their names.
 * @type {(data: Data, named: Crate|undefined, query: string) => Child[]}
 */
function crateMatches(data, named, query) {
  const most = 12;
  const others = cratesMatching(data, query).filter((crate) => crate !== named);
  const links = others.slice(0, most).map((crate) =>
    element("li", {}, link(crateAddress(crate), crate.name), " ", crate.verdicts.slice(0, 1).map(verdictLabel)));
  if (others.length > most) {
    links.push(element("li", {}, link(address("crates", { q: query }), `and ${number(others.length - most)} more`)));
  }
  const list = links.length > 0 && [
    element("h3", {}, named ? "Other crates" : "Crates"),
    element("ul", { class: "subjects matches" }, links),
  ];
  return [...(named ? cratePanel(named, splitPackage(query).version) : []), ...(list || [])];
}

