// The part of a crate's view that says what brings it in, as `depgraph why CRATE` does. Many rows of the version table
// are summed up in one table, and a few have a table each.

/** @typedef {Usage & {range: TableRow & {each: TableRow[]}, place: number}} RangeUsage */

/** @type {(crate: Crate, table: CrateTable|undefined, scope: Scope, params: Params) => Promise<Child>} */
async function usageSection(crate, table, scope, params) {
  const mostOpened = 2;
  if (!table || scope.rows.length === 0) return null;
  const { hasEdges, crates } = await loadUsages();
  if (!hasEdges) return caveat("What brings it in is not known, since this report was made from logs without their lockfiles.");
  const usages = crates.get(table.name);
  if (!usages) {
    return caveat("A report this large sums up what brings a crate in only for those of the findings and a few others. " +
      "Each run below opens with its own path to this one.");
  }
  const rows = rangesOf(table)
    .map((range, place) => ({ ...usages[place], range, place }))
    .filter(({ range }) => range.each.some(({ name }) => scope.isWanted(name)));
  // The runs that a click selects stay near, so there it starts folded.
  const isOpen = scope.name === crate.name || params.why;
  return element("details", { id: "crate-usage", class: "usage", ...(isOpen && { open: "" }) },
    element("summary", {}, element("h3", {}, "Why it is in the build")),
    rows.length > mostOpened ? rangesTable(crate, rows, params) : rows.flatMap((row) => openedRange(crate, row, params)),
    usageKey(rows),
    picturesOf(findingsIn(crate, scope)));
}

/**
 * A count of a random sample is given as a percentage.
 * @type {(row: Usage, projects: number) => string}
 */
function examinedCount({ sampled, examined }, projects) {
  if (projects === 0) return "–";
  return sampled ? `${Math.max(Math.round((100 * projects) / examined), 1)}%` : number(projects);
}

/** @type {(row: Usage, label: string, projects: number) => HTMLElement} */
const examinedCell = (row, label, projects) =>
  element("td", { class: projects ? "figure" : "figure zero", "data-label": label }, examinedCount(row, projects));

/** @type {(carrier: Carrier) => HTMLElement} */
const carrierLink = ({ crate, name }) => link(address("crate", { name: crate }), name);

/**
 * A sample stands for all of its row's projects, so it sorts by what it would come to.
 * @type {(name: string, title: string, value: (row: RangeUsage) => number|undefined) => Column<RangeUsage>}
 */
const examinedColumn = (name, title, value) =>
  figureColumn(name, title, (row) => (value(row) ?? 0) * (row.sampled ? row.projects / row.examined : 1));

/** @type {Column<RangeUsage>[]} */
const rangeColumns = [
  { name: "version", title: "Version", value: (row) => row.place, compare: (a, b) => a - b },
  figureColumn("projects", "Projects", (row) => row.projects),
  examinedColumn("directly", "Directly", (row) => row.direct),
  { name: "through", title: "Most often through", value: (row) => row.carriers[0]?.name ?? "", compare: naturally },
  examinedColumn("brings", "Brings it in", (row) => row.carriers[0]?.bringsIn),
  examinedColumn("holds", "Alone holds", (row) => row.carriers[0]?.holds),
];

/** @type {(crate: Crate, rows: RangeUsage[], params: Params) => HTMLElement} */
function rangesTable(crate, rows, params) {
  return table("ranges", sortHeadings(rangeColumns, "crate", params, "ranges"), sortedBy(rows, rangeColumns, params.ranges).map((row) => {
    const [main] = row.carriers;
    const opened = rowAddress(crate, row.range, { why: "open" });
    return element("tr", { "data-opens": opened },
      element("td", { class: "key" }, link(opened, row.name)),
      element("td", { class: "figure", "data-label": "projects" }, number(row.projects)),
      examinedCell(row, "directly", row.direct),
      element("td", { "data-label": "through" }, main ? carrierLink(main) : row.examined === 0 && "no known edge"),
      examinedCell(row, "brings it in", main?.bringsIn ?? 0),
      examinedCell(row, "alone holds", main?.holds ?? 0));
  }));
}

/** @type {Column<Carrier>[]} */
const carrierColumns = [
  { name: "dependency", title: "Dependency", value: (carrier) => carrier.name, compare: naturally },
  figureColumn("brings", "Brings it in", (carrier) => carrier.bringsIn),
  figureColumn("holds", "Alone holds", (carrier) => carrier.holds),
];

/** @type {Column<Carrier>} */
const letsGoColumn = { name: "lets-go", title: "Lets go", value: (carrier) => carrier.letsGo ?? "", compare: naturally };

/** @type {(crate: Crate, row: RangeUsage, params: Params) => Child[]} */
function openedRange(crate, row, params) {
  const key = `carriers-${row.place}`;
  const hasLetsGo = row.carriers.some(letsGoColumn.value);
  const columns = hasLetsGo ? [...carrierColumns, letsGoColumn] : carrierColumns;
  const carriers = sortedBy(row.carriers, columns, params[key]).map((carrier) =>
    element("tr", {},
      element("td", { class: "key" }, carrierLink(carrier), detail(carrier.family ?? "")),
      examinedCell(row, "brings it in", carrier.bringsIn),
      examinedCell(row, "alone holds", carrier.holds),
      hasLetsGo && element("td", { "data-label": "lets go" }, carrier.letsGo ?? "the index cannot tell")));
  return [
    element("p", {}, element("b", {}, `${crate.name} ${row.name}`), ` is in ${count(row.projects, "independent project")}. `,
      ...withCode(row.text), row.examined === 0 && " No known edge leads to it there."),
    carriers.length > 0 && table("carriers", sortHeadings(columns, "crate", { ...params, why: "open" }, key), carriers),
    row.omitted > 0 && caveat(`And ${number(row.omitted)} more, for fewer projects.`),
  ];
}

/** @type {(rows: Usage[]) => Child} */
function usageKey(rows) {
  const sample = rows.find(({ sampled }) => sampled);
  const sentences = [
    rows.some(({ carriers }) => carriers.length > 0) && "A dependency brings it in for the projects that ask for that " +
      "dependency directly, and alone holds those in which every path goes through it.",
    sample && `A percentage is of a random ${count(sample.examined, "project")}.`,
    rows.some(({ partial }) => partial) && "A project without a lockfile may have paths that are not known here.",
  ].filter(Boolean);
  return sentences.length > 0 && caveat(sentences.join(" "));
}

/**
 * Returns copies of the pictures in the cards of some findings.
 * @type {(verdicts: Verdict[]) => Node[]}
 */
const picturesOf = (verdicts) => verdicts.flatMap(({ id }) => byId(id)?.querySelector(".paths")?.cloneNode(true) ?? []);
