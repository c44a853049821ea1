// The table of runs: all of them, those of a search, of a crate, or of a set such as a finding's.

/**
 * A pre-release comes before its release, which a collator does not know.
 * @type {(a: string, b: string) => number}
 */
function compareToolchains(a, b) {
  if (a.startsWith(`${b}-`)) return -1;
  if (b.startsWith(`${a}-`)) return 1;
  return naturally(a, b);
}

/** @type {(a: string, b: string) => number} */
const compareText = (a, b) => Number(a > b) - Number(a < b);

/**
 * A column that is optional is shown only where some run has a value in it.
 * @type {(Column<Run> & {cell: (run: Run, href: string) => HTMLElement, optional?: boolean})[]}
 */
const runColumns = [
  {
    name: "subject", title: "Subject", value: (run) => run.rank, compare: (a, b) => a - b,
    cell: (run, href) => element("td", { class: "key" }, link(href, nameOf(run)), detail(run.id)),
  },
  {
    name: "date", title: "Date (UTC)", value: (run) => run.started, compare: compareText, optional: true,
    cell: (run) => element("td", { class: "word date" }, run.started),
  },
  {
    name: "commit", title: "Commit", value: (run) => run.commit, compare: compareText, optional: true,
    cell: (run) => element("td", { class: "word commit" }, run.commit),
  },
  {
    name: "toolchain", title: "Toolchain", value: (run) => run.setting.toolchain, compare: compareToolchains,
    cell: ({ setting }) =>
      element("td", { class: "setting" }, setting.toolchain, detail(`${setting.experiment} ${setting.side} ${setting.job}`)),
  },
  {
    name: "outcome", title: "Outcome", value: (run) => run.outcome, compare: naturally,
    cell: (run) => element("td", { class: "word" }, outcomeLabel(run.outcome), detail(run.change)),
  },
  {
    name: "cause", title: "Put down to", value: (run) => run.putDownTo, compare: naturally,
    cell: (run) => element("td", { class: "cause" }, run.putDownTo),
  },
  {
    name: "signature", title: "Error", value: (run) => run.signature, compare: naturally,
    cell: (run) => element("td", { class: "error" }, run.signature, detail(run.implicated)),
  },
];

/** @type {(text: string) => Child} */
const detail = (text) => text.trim() && element("small", {}, text);

/** @type {(outcome: string) => Child[]} */
const outcomeLabel = (outcome) => [element("i", { class: `dot ${outcome}` }), outcome];

/** @type {(run: Run) => string} */
const nameOf = (run) => run.project || run.subject || run.source;

/**
 * Unless a column is chosen, failures come first. Then come the latest runs, and those without a date by subject.
 * @type {(runs: Run[], sort?: string) => Run[]}
 */
function sortRuns(runs, sort) {
  /** @type {(run: Run) => number} */
  const calm = (run) => (sort ? 0 : ["unknown", "pass"].indexOf(run.outcome));
  const inOrder = runs.toSorted((a, b) =>
    calm(a) - calm(b) || compareText(b.started, a.started) || a.rank - b.rank || Number(a.id) - Number(b.id));
  return sortedBy(inOrder, runColumns, sort);
}

/** @type {(run: Run, outcome?: string) => boolean} */
function hasOutcome(run, outcome) {
  if (outcome === "failed") return run.counted && run.outcome !== "pass";
  return !outcome || run.outcome === outcome || run.change === outcome;
}

/** @type {(params: Params) => Promise<View>} */
async function runsView(params) {
  const data = await loadData();
  const set = data.sets.get(params.set);
  const within = params.set ? (set?.rows ?? []).map((row) => data.runs[row]) : data.runs;
  const terms = readQuery(data, params.q ?? "");
  const { found, missing } = await searchRuns(within, terms);
  const narrowing = [set && `of ${set.title}`, params.outcome && `(${params.outcome})`, params.q && `with “${params.q}”`];
  return {
    title: ["Runs", ...narrowing].filter(Boolean).join(" "),
    parts: [
      ...(await searchAnswers(data, terms)),
      element("h2", {}, "Runs"),
      params.set && setChip(set, params),
      missingRuns(missing),
      ...runTable(data, found, "runs", params),
    ],
  };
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

/** @type {(data: Data, runs: Run[], view: string, params: Params) => Child[]} */
function runTable(data, runs, view, params) {
  const matching = sortRuns(runs.filter((run) => hasOutcome(run, params.outcome)), params.sort);
  const { shown, pager, onward } = paged(matching, view, params, "No run matches.");
  pager.prepend(outcomeChoice(data, view, params));
  const columns = runColumns.filter((column) => !column.optional || matching.some(column.value));
  const rows = shown.map((run) => {
    const href = address("run", { id: run.id, crate: params.name }); // from a crate's view, it opens with the path to that
    return element("tr", { "data-opens": href }, columns.map(({ cell }) => cell(run, href)));
  });
  return [pager, rows.length > 0 && table("runs", sortHeadings(columns, view, params), rows), onward];
}

/** @type {(data: Data, view: string, params: Params) => HTMLElement} */
function outcomeChoice(data, view, params) {
  const changes = ["regressed", "fixed"].filter((change) => data.changes.has(change) || change === params.outcome);
  const outcomes = ["", "failed", ...changes, "pass", "test-fail", "build-fail", "prepare-fail", "unknown"];
  const options = outcomes.map((value) => element("option", { value }, value || "any outcome"));
  const select = element("select", { id: "outcome", "aria-label": "Outcome" }, options);
  select.value = params.outcome ?? "";
  select.addEventListener("change", () => changeInPlace(address(view, { ...params, outcome: select.value, page: "" })));
  return select;
}
