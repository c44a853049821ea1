// The table of runs: all of them, those of a search, of a crate, or of a set such as a finding's.

/** Orders 1.9.0 before 1.10.0. */
const naturally = new Intl.Collator("en", { numeric: true }).compare;

/**
 * A pre-release comes before its release, which a collator does not know.
 * @type {(a: string, b: string) => number}
 */
function compareToolchains(a, b) {
  if (a.startsWith(`${b}-`)) return -1;
  if (b.startsWith(`${a}-`)) return 1;
  return naturally(a, b);
}

/** @type {Map<string, {title: string, value: (run: Run) => string, compare: (a: string, b: string) => number}>} */
const textColumns = new Map([
  ["toolchain", { title: "Toolchain", value: (run) => run.setting.toolchain, compare: compareToolchains }],
  ["outcome", { title: "Outcome", value: (run) => run.outcome, compare: naturally }],
  ["cause", { title: "Put down to", value: (run) => run.putDownTo, compare: naturally }],
  ["signature", { title: "Error", value: (run) => run.signature, compare: naturally }],
]);

/**
 * Sorts by a column, and else puts failures first. Subjects come ranked by name and version.
 * @type {(runs: Run[], sort?: string) => Run[]}
 */
function sortRuns(runs, sort = "") {
  const direction = sort.startsWith("-") ? -1 : 1;
  const name = sort.replace(/^-/, "");
  const column = textColumns.get(name);
  /** @type {(run: Run) => number} */
  let rankOf = name === "subject" ? (run) => run.rank : (run) => Number(run.outcome === "pass");
  if (column) {
    // A column has few values and a collator is slow, so only those are compared.
    const values = [...new Set(runs.map(column.value))].sort(column.compare);
    const ranks = new Map(values.map((value, rank) => [value, rank]));
    rankOf = (run) => ranks.get(column.value(run));
  }
  return runs.sort((a, b) => direction * (rankOf(a) - rankOf(b)) || a.rank - b.rank || Number(a.id) - Number(b.id));
}

/** @type {(run: Run, terms: string[]) => boolean} */
function mentions(run, terms) {
  const { experiment, toolchain, job } = run.setting;
  run.text ??= [run.id, nameOf(run), experiment, toolchain, job, run.outcome, run.cause, run.putDownTo, run.signature,
    run.implicated].join(" ").toLowerCase();
  return terms.every((term) => run.text.includes(term));
}

/** @type {(run: Run, outcome?: string) => boolean} */
function hasOutcome(run, outcome) {
  if (outcome === "failed") return run.counted && run.outcome !== "pass";
  return !outcome || run.outcome === outcome;
}

/** @type {(run: Run) => string} */
const nameOf = (run) => run.subject || run.source;

/** @type {(params: Params) => Promise<Child[]>} */
async function runsView(params) {
  const data = await loadData();
  const parts = [element("h2", {}, "Runs")];
  let runs = data.runs;

  if (params.set) {
    const set = data.sets.get(params.set);
    runs = (set?.rows ?? []).map((row) => data.runs[row]);
    parts.push(setChip(set, params));
  }

  const query = (params.q ?? "").trim();
  if (query) {
    // A log need not name a crate that the run had, so a crate's name finds its runs too.
    const { name, version } = splitPackage(query);
    const crate = data.crates.get(fold(name));
    const having = crate ? await rowsOfCrate(crate, { version }) : { rows: new Set(), missing: 0 };
    const terms = query.toLowerCase().split(/\s+/);
    runs = runs.filter((run) => having.rows.has(run.row) || mentions(run, terms));
    parts.unshift(...crateMatches(data, crate, query));
    parts.push(missingRuns(having.missing));
  }
  return [...parts, ...runTable(runs, "runs", params)];
}

/** @type {(set: RowSet|undefined, params: Params) => HTMLElement} */
function setChip(set, params) {
  const all = link(address("runs", { ...params, set: "", page: "" }), "Show all runs");
  if (!set) return element("p", { class: "chip" }, "This report has no such set of runs. ", all);
  const title = byId(set.anchor) ? link(`#${set.anchor}`, set.title) : set.title;
  const missing = set.total - set.rows.length;
  const leftOut = missing > 0 && ` ${count(missing, "more run")} did not fit in this file.`;
  return element("p", { class: "chip" }, "Only those of ", title, ".", leftOut, " ", all);
}

/** @type {(missing: number) => Child} */
function missingRuns(missing) {
  return missing > 0 && caveat(`This crate is in ${count(missing, "more run")}, left out to keep this file small.`);
}

/** @type {(runs: Run[], view: string, params: Params) => Child[]} */
function runTable(runs, view, params) {
  const matching = sortRuns(runs.filter((run) => hasOutcome(run, params.outcome)), params.sort);
  const { shown, pager, onward } = paged(matching, view, params, "No run matches.");
  pager.prepend(outcomeChoice(view, params));
  const headings = [["subject", "Subject"], ...[...textColumns].map(([name, column]) => [name, column.title])];
  const sortable = headings.map(([name, title]) => sortHeading(name, title, view, params));
  return [pager, shown.length > 0 && table("runs", sortable, shown.map(runRow)), onward];
}

/** @type {(view: string, params: Params) => HTMLElement} */
function outcomeChoice(view, params) {
  const outcomes = ["", "failed", "pass", "test-fail", "build-fail", "prepare-fail", "unknown"];
  const options = outcomes.map((value) => element("option", { value }, value || "any outcome"));
  const select = element("select", { id: "outcome", "aria-label": "Outcome" }, options);
  select.value = params.outcome ?? "";
  select.addEventListener("change", () => changeInPlace(address(view, { ...params, outcome: select.value, page: "" })));
  return select;
}

/** @type {(name: string, title: string, view: string, params: Params) => HTMLElement} */
function sortHeading(name, title, view, params) {
  const sort = params.sort === name ? `-${name}` : name;
  const cell = heading(control(address(view, { ...params, sort, page: "" }), `sort-${name}`, title));
  if (params.sort === name) cell.setAttribute("aria-sort", "ascending");
  if (params.sort === `-${name}`) cell.setAttribute("aria-sort", "descending");
  return cell;
}

/** @type {(outcome: string) => Child[]} */
const outcomeLabel = (outcome) => [element("i", { class: `dot ${outcome}` }), outcome];

/** @type {(run: Run) => HTMLElement} */
function runRow(run) {
  /** @type {(text: string) => Child} */
  const detail = (text) => text.trim() && element("small", {}, text);
  const { experiment, toolchain, side, job } = run.setting;
  const href = address("run", { id: run.id });
  return element("tr", { "data-opens": href },
    element("td", { class: "key" }, link(href, nameOf(run)), detail(run.id)),
    element("td", {}, toolchain, detail(`${experiment} ${side} ${job}`)),
    element("td", { class: "word" }, outcomeLabel(run.outcome)),
    element("td", { class: "word" }, run.putDownTo),
    element("td", { class: "error" }, run.signature, detail(run.implicated)));
}

