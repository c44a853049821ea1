// What a search means. Each word narrows it, and may be a crate, a version of the crate before it, an issue's id, a
// project, a date, or any text of a run.

/** @typedef {{text: string, crate?: Crate, version?: string, issue?: RowSet}} Term */

/**
 * Unpacks what a search needs, while the reader has yet to type.
 * @type {() => Promise<unknown>}
 */
const prepareSearch = once(async () => {
  const [data] = await Promise.all([loadData(), loadLists(), loadCrateTables()]);
  data.runs.forEach(textOf);
});

/** @type {(data: Data, query: string) => Term[]} */
function readQuery(data, query) {
  const terms = [];
  const lower = query.toLowerCase();
  for (const text of (byId("history") ? withNumericDates(lower) : lower).split(/\s+/).filter(Boolean)) {
    const last = terms.at(-1);
    if (text === "=" && last?.crate) continue; // as in a line of Cargo.toml
    const version = asVersion(text);
    if (version && last?.crate && !last.version) {
      Object.assign(last, { text: `${last.text.replace(/@$/, "")}@${version}`, version });
      continue;
    }
    const named = asPackage(data, text);
    const crate = data.crates.get(fold(named.name));
    terms.push({ text, crate, version: asVersion(named.version) || named.version, issue: data.sets.get(`issue-${text}`) });
  }
  return terms;
}

const months = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/**
 * A timeline says "Dec 3" where a run says "2026-12-03".
 * @type {(query: string) => string}
 */
function withNumericDates(query) {
  /** @type {(n: number|string) => string} */
  const padded = (n) => String(n).padStart(2, "0");
  const date = new RegExp(`(?<!\\S)(${months.join("|")}) +(\\d{1,2})(?!\\S)`, "g");
  return query.replace(date, (_, month, day) => `-${padded(months.indexOf(month) + 1)}-${padded(day)}`);
}

/**
 * Takes NAME@VERSION, and NAME-VERSION as the path in an error has it.
 * @type {(data: Data, word: string) => {name: string, version: string}}
 */
function asPackage(data, word) {
  const [, name, version] = /^([\w-]+?)-(\d+\.\d+\.\d+\S*)$/.exec(word) ?? [];
  return name && data.crates.has(fold(name)) ? { name, version } : splitPackage(word);
}

/**
 * Returns the version that a word gives, as 1.0, v1.0.200, "=1.0.3" and 1.0.x do, or "". A date or a run's id is none.
 * @type {(word: string) => string}
 */
const asVersion = (word) =>
  /^[v=^]?(\d{1,3}(?:\.\d+){0,2}|\d+\.\d+\.\d+[-+#]\S*)(?:\.[x*]?)?$/.exec(word.replaceAll('"', ""))?.[1] ?? "";

/**
 * A part of a version stands for all that begin with it: 1.0 for 1.0.197, but 1.1 not for 1.10.0.
 * @type {(version: string, wanted: string) => boolean}
 */
function fitsVersion(version, wanted) {
  const lower = version.toLowerCase();
  return lower === wanted || (lower.startsWith(wanted) && ".-+#".includes(lower[wanted.length]));
}

/** @type {(run: Run) => string} */
function textOf(run) {
  const { experiment, toolchain, side, job } = run.setting;
  run.text ??= [run.id, nameOf(run), run.subject, experiment, toolchain, side, job, run.started, run.commit, run.outcome,
    run.change, run.cause, run.putDownTo, run.signature, run.implicated].join(" ").toLowerCase();
  return run.text;
}

/**
 * Returns the runs that fit every term, and how many more may have been left out of the file.
 * @type {(runs: Run[], terms: Term[]) => Promise<{found: Run[], missing: number}>}
 */
async function searchRuns(runs, terms) {
  let found = runs;
  let missing = 0;
  for (const { text, crate, version, issue } of terms) {
    let rows = new Set(issue?.rows);
    if (crate) {
      // A log need not name a crate that the run had, so a crate's name finds its runs too.
      const having = await rowsOfCrate(crate, (one) => !version || fitsVersion(one, version));
      rows = having.rows;
      missing += having.missing;
    }
    // As text, name@1.1 would find name@1.10.0 too.
    found = found.filter((run) => rows.has(run.row) || (!(crate && version) && textOf(run).includes(text)));
  }
  return { found, missing };
}

/**
 * What a search shows above its runs: the answer on each crate, issue and project that it names, and crates with
 * like names.
 * @type {(data: Data, terms: Term[]) => Promise<Child[]>}
 */
async function searchAnswers(data, terms) {
  const parts = [];
  for (const { text, crate, version, issue } of terms) {
    parts.push(...timelinesOf(text));
    if (crate) parts.push(await searchedCrate(crate, version));
    if (issue) parts.push(element("p", { class: "chip" }, "That is the id of ", link(`#${issue.anchor}`, issue.title), "."));
  }
  if (terms.length === 1 && !terms[0].version) parts.push(...likeCrates(data, terms[0]));
  return parts;
}

/**
 * Returns a link to the timeline of each project that has a name, with or without its owner's.
 * @type {(text: string) => Child[]}
 */
function timelinesOf(text) {
  return [...document.querySelectorAll(".project[data-name]")]
    .filter(({ dataset }) => `/${dataset.name.toLowerCase()}`.endsWith(`/${text}`))
    .map(({ id, dataset }) => element("p", { class: "chip" }, "See ", link(`#${id}`, `the timeline of ${dataset.name}`), "."));
}

/** @type {(data: Data, term: Term) => Child[]} */
function likeCrates(data, { text, crate: named }) {
  const most = 12;
  const others = cratesMatching(data, text).filter((crate) => crate !== named);
  if (others.length === 0) return [];
  const links = others.slice(0, most).map((crate) =>
    element("li", {}, link(crateAddress(crate), crate.name), " ", crate.verdicts.slice(0, 1).map(verdictLabel)));
  if (others.length > most) {
    links.push(element("li", {}, link(address("crates", { q: text }), `and ${number(others.length - most)} more`)));
  }
  return [element("h3", {}, named ? "Other crates" : "Crates"), element("ul", { class: "subjects matches" }, links)];
}
