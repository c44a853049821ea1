// The list of crates, and which runs had one.

/** @type {(crate: Crate) => string} */
const crateAddress = (crate) => address("crate", { name: crate.name });

/** @type {(verdict: Verdict) => HTMLElement} */
function verdictLabel(verdict) {
  const href = byId(verdict.id) ? `#${verdict.id}` : address("runs", { set: verdict.id });
  return element("a", { href, class: `verdict ${verdict.word}` }, verdict.word);
}

/** @type {(crate: Crate) => number} */
const verdictRank = (crate) => crate.verdicts[0]?.rank ?? Number.MAX_SAFE_INTEGER;

/**
 * Returns the crates whose names hold a text: those with findings first and in their order, then the most built.
 * @type {(data: Data, query: string) => Crate[]}
 */
function cratesMatching(data, query) {
  const wanted = fold(query.trim().split(/[\s@]/)[0]);
  const found = [];
  for (const [key, crate] of data.crates) {
    if (key.includes(wanted)) found.push(crate);
  }
  return found.sort((a, b) => verdictRank(a) - verdictRank(b) || b.built - a.built || compareText(a.name, b.name));
}

/** @type {Column<Crate>[]} */
const crateColumns = [
  { name: "crate", title: "Crate", value: (crate) => fold(crate.name), compare: compareText },
  { name: "verdict", title: "Verdict", value: verdictRank, compare: (a, b) => a - b },
  figureColumn("versions", "Versions", (crate) => crate.versions.length),
  figureColumn("built", "Times built", (crate) => crate.built),
  figureColumn("failed", "In failed runs", (crate) => crate.failed),
  figureColumn("subject", "As a subject", (crate) => crate.asSubject.length),
];

/** @type {(params: Params) => Promise<View>} */
async function cratesView(params) {
  const matching = sortedBy(cratesMatching(await loadData(), params.q ?? ""), crateColumns, params.sort);
  const { shown, pager, onward } = paged(matching, "crates", params, "No crate matches.");
  const rows = shown.map((crate) =>
    element("tr", { "data-opens": crateAddress(crate) },
      element("td", { class: "key" }, link(crateAddress(crate), crate.name)),
      element("td", {}, crate.verdicts.slice(0, 3).map(verdictLabel)),
      figureCells(crateColumns, crate)));
  const list = rows.length > 0 && table("crates", sortHeadings(crateColumns, "crates", params), rows);
  return { title: params.q ? `Crates with “${params.q}”` : "Crates", parts: [element("h2", {}, "Crates"), pager, list, onward] };
}

/**
 * Returns the rows of the runs that had some versions of a crate, and how many more were left out of the file.
 * @param {Crate} crate
 * @param {(version: string) => boolean} isWanted
 * @param {string} [how] built or unbuilt; without it, the runs count too whose subject it is
 * @returns {Promise<{rows: Set<number>, missing: number}>}
 */
async function rowsOfCrate(crate, isWanted, how) {
  const lists = await loadLists();
  const rows = new Set();
  let missing = 0;
  for (const one of crate.versions.filter(({ version }) => isWanted(version))) {
    for (const kind of ["built", "unbuilt"]) {
      if (how && how !== kind) continue;
      for (const row of lists[kind][one.place]) rows.add(row);
      missing += one[kind] - lists[kind][one.place].length;
    }
  }
  for (const run of crate.asSubject) {
    if (!how && isWanted(splitPackage(run.subject).version)) rows.add(run.row);
  }
  return { rows, missing };
}
