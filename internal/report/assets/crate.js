// The view of one crate: whether it is the cause, a row for each release line, what brings it in, and its runs.
// A line opens into its versions, as line=FIRST-VERSION, and a version stands alone, as version=VERSION.

/** Stands in an address for a version that no log shows. */
const unknownVersion = "unknown";

/**
 * Returns a crate's ranges in order, each with the rows of its versions.
 * @type {(table: CrateTable) => (TableRow & {each: TableRow[]})[]}
 */
function rangesOf({ each, ranges = [] }) {
  const all = [];
  for (let at = 0; at < each.length; at += all.at(-1).each.length) {
    const range = ranges.find(({ span }) => span[0] === at);
    all.push(range ? { ...range, each: each.slice(...range.span) } : { ...each[at], each: [each[at]] });
  }
  return all;
}

/**
 * The part of a crate that an address asks about.
 * @typedef {{name: string, conclusion?: Conclusion, rows: TableRow[], isWanted: (version: string) => boolean}} Scope
 * @type {(crate: Crate, table: CrateTable|undefined, params: Params) => Scope}
 */
function scopeOf(crate, table, { line, version }) {
  const ranges = table ? rangesOf(table) : [];
  const range = ranges.find(({ each }) => each[0].name === line);
  if (version === unknownVersion) {
    return { name: `${crate.name}, version unknown`, rows: [], isWanted: (one) => one === "" };
  }
  if (version) {
    const conclusion = table && (table.each.find(({ name }) => name === version) ?? notSeen(crate, version));
    const rows = conclusion?.name ? [conclusion] : [];
    return { name: `${crate.name} ${version}`, conclusion, rows, isWanted: (one) => one === version };
  }
  if (range) {
    const versions = new Set(range.each.map(({ name }) => name));
    return { name: `${crate.name} ${range.name}`, conclusion: range, rows: range.each, isWanted: (one) => versions.has(one) };
  }
  return { name: crate.name, conclusion: table, rows: ranges, isWanted: () => true };
}

/** @type {(crate: Crate, version: string) => Conclusion} */
function notSeen(crate, version) {
  const detail = `No run here has ${crate.name} ${version} as a dependency, so nothing is known of it as one.`;
  return { tone: "faint", headline: "Not seen", detail };
}

/** @type {(params: Params) => Promise<View>} */
async function crateView(params) {
  const data = await loadData();
  const name = params.name ?? "";
  const crate = data.crates.get(fold(name));
  if (!crate) {
    const text = element("p", {}, "Not seen: no run here had this crate. ", link("#crates", "All crates"));
    return { title: name, parts: [element("h2", {}, name), text] };
  }
  const table = (await loadCrateTables())(name);
  const scope = scopeOf(crate, table, params);
  const isWhole = scope.name === crate.name;
  const { rows, missing } = await rowsOfCrate(crate, scope.isWanted, params.how);
  const how = new Map([["built", "that built"], ["unbuilt", "not seen to build"]]).get(params.how) ?? "with";
  const parts = [
    element("h2", {}, scope.name, !isWhole && element("small", {}, link(crateAddress(crate), `All of ${crate.name}`))),
    scope.conclusion && answerCard(scope.conclusion),
    !table && crate.versions.length > 0 && caveat("Its version table was left out to keep this file small."),
    findingLines(crate, scope),
    isWhole && crateFacts(crate, table),
    ...versionTable(crate, scope.rows, params),
    await usageSection(crate, table, scope, params),
    element("h3", { id: "crate-runs", tabindex: "-1" }, `Runs ${how} ${scope.name}`),
    await runCounts(data, crate, scope, params),
    missingRuns(missing),
    ...runTable(data, [...rows].map((row) => data.runs[row]), "crate", params),
  ];
  return { title: scope.name, parts };
}

/** @type {(conclusion: Conclusion) => HTMLElement} */
function answerCard({ tone, headline, detail }) {
  return element("p", { class: `answer ${tone}` }, element("b", {}, headline.replace(/\.?$/, ".")), " ", withCode(detail));
}

/**
 * The answer on a crate that was searched for. A part of a version, such as 1.0, has the rows of all that it fits.
 * @type {(crate: Crate, wanted?: string) => Promise<Child>}
 */
async function searchedCrate(crate, wanted) {
  const table = (await loadCrateTables())(crate.name);
  const fitting = wanted && table ? table.each.filter(({ name }) => fitsVersion(name, wanted)) : [];
  /** @type {(name: string, href: string, ...body: Child[]) => HTMLElement} */
  const found = (name, href, ...body) => element("div", { class: "found" }, element("h2", {}, link(href, name)), ...body);
  if (!table) return crate.versions.length > 0 && found(crate.name, crateAddress(crate));
  if (!wanted) return found(crate.name, crateAddress(crate), answerCard(table));
  if (fitting.length === 0) return found(crate.name, crateAddress(crate), answerCard(notSeen(crate, wanted)));
  if (fitting.length === 1) {
    return found(`${crate.name} ${fitting[0].name}`, rowAddress(crate, fitting[0]), answerCard(fitting[0]));
  }
  const ranges = rangesOf(table).filter(({ each }) => each.some((row) => fitting.includes(row)));
  const headings = columnsFor(ranges).map(({ title, className }) => heading(title, className));
  return found(crate.name, crateAddress(crate), rowsTable(crate, ranges, headings));
}

/** @type {(crate: Crate, scope: Scope) => Verdict[]} */
function findingsIn(crate, { isWanted }) {
  return crate.verdicts.filter(({ versions }) => (versions.length ? versions.some(isWanted) : isWanted("")));
}

/** @type {(crate: Crate, scope: Scope) => Child} */
function findingLines(crate, scope) {
  const about = findingsIn(crate, scope);
  const beside = scope.name === crate.name ? crate.partyTo : []; // which need not be about the versions in hand
  const lines = [...about, ...beside].map((verdict) =>
    element("li", {}, beside.includes(verdict) && "It has a part in the finding on ", element("b", {}, verdict.title), " ",
      verdictLabel(verdict), ` ${verdict.summary} `, link(address("runs", { set: verdict.id }), "Show the runs"),
      byId(verdict.id) && [" · ", link(`#${verdict.id}`, "The finding")]));
  return lines.length > 0 && element("ul", { class: "card lines" }, lines);
}

/** @type {(crate: Crate, table?: CrateTable) => Child} */
function crateFacts(crate, table) {
  const family = (table?.family ?? []).map((name) => link(address("crate", { name }), name));
  const unknown = crate.versions.find(({ version }) => !version);
  const facts = [
    family.length > 0 && ["It moves in step with ", ...joined(family, ", "), ". "],
    crate.asSubject.length > 0 && `It is the subject of ${count(crate.asSubject.length, "run")}. `,
    unknown && ["An error names it without a version in ",
      link(address("crate", { name: crate.name, version: unknownVersion }), count(unknown.built + unknown.unbuilt, "run")), "."],
  ].flat().filter(Boolean);
  return element("div", {},
    crate.history.length > 0 && element("ul", { class: "card lines breaks" }, crate.history.map((text) => element("li", {}, text))),
    facts.length > 0 && element("p", { class: "lead" }, facts));
}

/** @type {Column<TableRow>[]} */
const versionColumns = [
  { name: "version", title: "Version", value: (row) => row.place, compare: (a, b) => a - b },
  { name: "answer", title: "Is it the cause?", value: (row) => row.headline, compare: naturally },
  figureColumn("projects", "Projects", (row) => row.projects),
  figureColumn("failed", "Failed", (row) => row.failed),
  { ...figureColumn("expected", "Expected", (row) => row.expected), format: (n) => n.toFixed(1) },
  { name: "ratio", title: "Ratio (95%)", value: (row) => row.ratio?.[0] ?? -1, compare: largestFirst },
];

/**
 * A row of too few projects has no ratio.
 * @type {(rows: TableRow[]) => boolean}
 */
const hasRatios = (rows) => rows.some(({ ratio }) => ratio);

/** @type {(rows: TableRow[]) => Column<TableRow>[]} */
const columnsFor = (rows) => versionColumns.filter(({ name }) => name !== "ratio" || hasRatios(rows));

/** @type {(crate: Crate, rows: TableRow[], params: Params) => Child[]} */
function versionTable(crate, rows, params) {
  const mostUnfolded = 25;
  if (rows.length === 0) return [];
  const sorted = sortedBy(rows.map((row, place) => ({ ...row, place })), versionColumns, params.order);
  const columns = columnsFor(rows);
  const parts = [
    rowsTable(crate, sorted, sortHeadings(columns, "crate", params, "order")),
    caveat("A row counts independent projects. Expected is how many would fail, for any reason, at the rate of others " +
      `of their size and age.${hasRatios(rows) ? " The ratio is of those two, and accuses nothing." : ""}`),
  ];
  if (!params.line || rows.length <= mostUnfolded) return parts;
  const summary = element("summary", {}, `Each of its ${rows.length} versions`);
  return [element("details", { id: "crate-each", class: "each", ...(params.order && { open: "" }) }, summary, parts)];
}

/** @type {(crate: Crate, row: TableRow & {each?: TableRow[]}, more?: Params) => string} */
function rowAddress({ name }, row, more = {}) {
  return address("crate", row.span ? { name, line: row.each[0].name, ...more } : { name, version: row.name, ...more });
}

/** @type {(crate: Crate, rows: TableRow[], headings: HTMLElement[]) => HTMLElement} */
function rowsTable(crate, rows, headings) {
  const ways = crate.verdicts.flatMap((verdict) => verdict.ways);
  return table("versions", headings, rows.map((row) => {
    const way = (row.each ?? [row]).find(({ name }) => ways.includes(name));
    const wayOut = way && element("span", { class: "verdict way-out" }, row.span ? `way out: ${way.name}` : "way out");
    return element("tr", { "data-opens": rowAddress(crate, row), class: row.tone },
      element("td", { class: "key" }, link(rowAddress(crate, row), row.name)),
      element("td", { class: "says" }, element("b", {}, row.headline), " ", wayOut, detail(row.detail)),
      figureCells(versionColumns, row),
      hasRatios(rows) && element("td", { class: "ratio" }, row.ratio && ratioPlot(row.ratio)));
  }));
}

/**
 * Draws a ratio as a dot and its interval as a line, from a quarter to four on a logarithmic scale.
 * @type {(ratio: number[]) => Child[]}
 */
function ratioPlot([value, low, high]) {
  /** @type {(ratio: number) => number} */
  const percent = (ratio) => Math.min(Math.max(50 + 25 * Math.log2(ratio), 0), 100);
  const track = element("span", { class: "track", "aria-hidden": "true" },
    element("i", { style: `left: ${percent(low)}%; width: ${percent(high) - percent(low)}%` }),
    element("b", { style: `left: ${percent(value)}%` }));
  return [element("div", {}, track, `${value.toFixed(1)} (${low.toFixed(1)}–${high.toFixed(1)})`)];
}

/**
 * Links to the runs by what they did with a crate. Each counts the very runs that it opens.
 * @type {(data: Data, crate: Crate, scope: Scope, params: Params) => Promise<Child>}
 */
async function runCounts(data, crate, { isWanted }, { name, line, version }) {
  const links = [];
  for (const [label, how, outcome] of [
    ["with it"], ["built it", "built"], ["built it and failed", "built", "failed"], ["built it and passed", "built", "pass"],
    ["not seen to build it", "unbuilt"],
  ]) {
    const { rows } = await rowsOfCrate(crate, isWanted, how);
    const runs = [...rows].filter((row) => hasOutcome(data.runs[row], outcome)).length;
    const id = `runs-${how ?? "all"}-${outcome ?? "any"}`;
    if (runs > 0) links.push(element("li", {}, control(address("crate", { name, line, version, how, outcome }), id, `${number(runs)} ${label}`)));
  }
  return element("ul", { class: "counts" }, links);
}
