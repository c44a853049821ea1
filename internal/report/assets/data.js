// Unpacks the blocks that data.go packed. Each is read when a view first needs it.

/**
 * @typedef {{experiment: string, toolchain: string, side: string, job: string}} Setting
 * @typedef {{row: number, id: string, subject: string, project: string, rank: number, setting: Setting,
 *   started: string, commit: string, outcome: string, change: string,
 *   counted: boolean, cause: string, putDownTo: string, verdict?: Verdict, signature: string, implicated: string,
 *   line: number, source: string, url: string, text?: string}} Run
 * @typedef {{place: number, name: string, version: string, built: number, failed: number, unbuilt: number}} Package
 * @typedef {{id: string, crate: string, versions: string[], parties: string[], ways: string[], title: string,
 *   word: string, summary: string, rank: number}} Verdict
 * @typedef {{name: string, versions: Package[], verdicts: Verdict[], partyTo: Verdict[], history: string[],
 *   asSubject: Run[], built: number, failed: number}} Crate
 * @typedef {{title: string, anchor: string, rows: number[], total: number}} RowSet
 * @typedef {{runs: Run[], packages: Package[], crates: Map<string, Crate>, sets: Map<string, RowSet>,
 *   changes: Set<string>}} Data
 * @typedef {{tone: string, headline: string, detail: string}} Conclusion
 * @typedef {Conclusion & {name: string, projects: number, failed: number, expected: number, ratio?: number[],
 *   span?: number[]}} TableRow
 * @typedef {Conclusion & {name: string, family?: string[], each: TableRow[], ranges?: TableRow[]}} CrateTable
 * @typedef {{crate: string, name: string, family?: string, bringsIn: number, holds: number, letsGo?: string}} Carrier
 * @typedef {{name: string, text: string, projects: number, examined: number, sampled?: boolean, partial?: boolean,
 *   direct: number, carriers: Carrier[], omitted?: number}} Usage
 */

/**
 * @template T
 * @param {() => Promise<T>} make
 * @returns {() => Promise<T>}
 */
function once(make) {
  let made;
  return () => (made ??= make());
}

/** @type {(name: string) => Response} */
function unpack(name) {
  const letters = atob(byId(`block-${name}`).content.textContent);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

/**
 * Cargo takes - and _ in a crate's name for the same, and ignores case.
 * @type {(name: string) => string}
 */
const fold = (name) => name.toLowerCase().replaceAll("_", "-");

/** @type {(text: string) => {name: string, version: string}} */
function splitPackage(text) {
  const [name, version = ""] = text.split("@");
  return { name, version };
}

/** @type {() => Promise<Data>} */
const loadData = once(async () => {
  const { words, subjects, settings, runs: columns, sets, packages, verdicts, history } = await unpack("table").json();
  const runs = columns.id.map((id, row) => ({
    row,
    id: String(id),
    subject: subjects[columns.subject[row]],
    rank: columns.subject[row],
    project: words[columns.project[row]],
    started: columns.started[row],
    commit: words[columns.commit[row]],
    change: words[columns.change[row]],
    setting: settings[columns.setting[row]],
    outcome: words[columns.outcome[row]],
    counted: columns.counted[row],
    cause: words[columns.cause[row]],
    putDownTo: words[columns.putDownTo[row]],
    verdict: verdicts[columns.verdict[row]],
    signature: words[columns.signature[row]],
    implicated: words[columns.implicated[row]],
    line: columns.line[row],
    source: columns.source[row],
    url: columns.url[row],
  }));
  rankProjectsAsOne(runs);
  packages.forEach((one, place) => (one.place = place));
  verdicts.forEach((one, rank) => (one.rank = rank));
  const crates = gatherCrates(runs, packages, verdicts, history);
  return { runs, packages, crates, sets: new Map(Object.entries(sets)), changes: new Set(runs.map((run) => run.change)) };
});

/**
 * Each commit of a project is another subject, and its runs should sort together all the same.
 * @type {(runs: Run[]) => void}
 */
function rankProjectsAsOne(runs) {
  const ranks = new Map();
  for (const run of runs.filter(({ project }) => project)) {
    if (!ranks.has(run.project)) ranks.set(run.project, run.rank);
    run.rank = ranks.get(run.project);
  }
}

/** @type {(runs: Run[], packages: Package[], verdicts: Verdict[], history: Object<string, string[]>) => Map<string, Crate>} */
function gatherCrates(runs, packages, verdicts, history) {
  const crates = new Map();
  /** @type {(name: string) => Crate} */
  const crateNamed = (name) => {
    const key = fold(name);
    if (!crates.has(key)) {
      crates.set(key, { name, versions: [], verdicts: [], partyTo: [], history: [], asSubject: [], built: 0, failed: 0 });
    }
    return crates.get(key);
  };
  for (const one of packages) {
    const crate = crateNamed(one.name);
    crate.versions.push(one);
    crate.built += one.built;
    crate.failed += one.failed;
  }
  for (const verdict of verdicts) {
    crateNamed(verdict.crate).verdicts.push(verdict);
    for (const party of verdict.parties) crateNamed(party).partyTo.push(verdict);
  }
  for (const [name, sentences] of Object.entries(history)) crateNamed(name).history = sentences;
  for (const run of runs) {
    if (run.subject) crateNamed(splitPackage(run.subject).name).asSubject.push(run);
  }
  return crates;
}

/** @type {() => Promise<{n: number[], t: string}[]>} */
const loadExcerpts = once(() => unpack("excerpts").json());

/** @type {() => Promise<(name: string) => CrateTable|undefined>} */
const loadCrateTables = once(async () => {
  const { crates, rows, details } = await unpack("crates").json();
  const byName = new Map(crates.map((one) => [fold(one.name), one]));
  const worded = (one) => ({ ...one, detail: details[one.detail] });
  return (name) => {
    const packed = byName.get(fold(name));
    return packed && {
      ...worded(packed),
      each: packed.each.map((row, at) => ({ ...worded(rows[row]), name: packed.versions[at] })),
      ranges: packed.ranges?.map(({ name, row, span }) => ({ ...worded(rows[row]), name, span })),
    };
  };
});

/** @type {() => Promise<{hasEdges: boolean, crates: Map<string, Usage[]>}>} */
const loadUsages = once(async () => {
  const { hasEdges, crates } = await unpack("usages").json();
  return { hasEdges, crates: new Map(Object.entries(crates)) };
});

/** @type {() => Promise<Record<string, string>>} Markdown, by the id of an issue's element */
const loadIssues = once(() => unpack("issues").json());

/** @type {(name: string) => Promise<{next: () => number, isDone: () => boolean}>} */
async function readVarints(name) {
  const bytes = new Uint8Array(await unpack(name).arrayBuffer());
  let at = 0;
  /** @returns {number} */
  const next = () => {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = bytes[at++];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  };
  return { next, isDone: () => at >= bytes.length };
}

/** @type {() => Promise<Uint32Array[]>} by row: the parent of each of its packages, as paths.go has them */
const loadTrees = once(async () => {
  const { next, isDone } = await readVarints("paths");
  const trees = [];
  const byRow = [];
  while (!isDone()) {
    const number = next();
    trees[number] ??= new Uint32Array(next()).map(next);
    byRow.push(trees[number]);
  }
  return byRow;
});

/** @typedef {{wholeRows: number, built: Uint32Array[], unbuilt: Uint32Array[]}} Lists rows, by a package's place */

/** @type {() => Promise<Lists>} */
const loadLists = once(async () => {
  const { next, isDone } = await readVarints("lists");
  /** @returns {Uint32Array} */
  const list = () => {
    const rows = new Uint32Array(next());
    let row = 0;
    for (let i = 0; i < rows.length; i++) {
      row += next();
      rows[i] = row;
    }
    return rows;
  };
  const lists = { wholeRows: next(), built: [], unbuilt: [] };
  while (!isDone()) {
    lists.built.push(list());
    lists.unbuilt.push(list());
  }
  return lists;
});

