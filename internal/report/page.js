"use strict";
// The table of runs. Its state lives in the address, so that any view of it can be shared.
// Text from logs reaches the page only through textContent.
(() => {
  const pageSize = 50;
  /** @type {(id: string) => HTMLElement} */
  const byId = (id) => document.getElementById(id);

  /**
   * @typedef {{id: string, subject: string, experiment: string, toolchain: string, outcome: string,
   *   cause: string, signature: string, implicated: string, line: number, text?: string}} Run
   * @type {{words: string[], rows: (number|string)[][]}}
   */
  const { words, rows } = JSON.parse(byId("data").textContent);
  /** @type {Run[]} */
  const runs = rows.map(([id, subject, experiment, toolchain, outcome, cause, signature, implicated, line]) => ({
    id: String(id), subject, experiment: words[experiment], toolchain: words[toolchain], outcome: words[outcome],
    cause: words[cause], signature: words[signature], implicated: words[implicated], line,
  }));
  const headers = [...document.querySelectorAll("[data-sort]")];
  const state = { q: "", outcome: "", sort: "", page: 1 };
  let pages = 1;

  /** @type {(a: string, b: string) => number} */
  const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

  /** @returns {Run[]} */
  function matching() {
    const terms = state.q.toLowerCase().split(/\s+/).filter(Boolean);
    const found = runs.filter((run) => {
      if (state.outcome && run.outcome !== state.outcome) return false;
      if (terms.length === 0) return true;
      run.text ??= [run.id, run.subject, run.experiment, run.toolchain, run.outcome, run.cause, run.signature, run.implicated].join(" ").toLowerCase();
      return terms.every((term) => run.text.includes(term));
    });
    const column = state.sort.replace("-", "");
    if (headers.some((header) => header.dataset.sort === column)) {
      const direction = state.sort.startsWith("-") ? -1 : 1;
      found.sort((a, b) => direction * compare(a[column], b[column]) || compare(a.subject, b.subject));
    }
    return found;
  }

  /** @type {(row: HTMLTableRowElement, text: string, detail?: string) => HTMLElement} */
  function addCell(row, text, detail) {
    const cell = row.insertCell();
    cell.textContent = text;
    if (detail) cell.appendChild(document.createElement("small")).textContent = detail;
    return cell;
  }

  /** @type {(run: Run) => HTMLTableRowElement} */
  function rowOf(run) {
    const row = document.createElement("tr");
    addCell(row, run.subject, run.id);
    addCell(row, run.toolchain, run.experiment);
    const mark = document.createElement("i");
    mark.className = run.outcome;
    addCell(row, run.outcome).prepend(mark);
    addCell(row, run.cause);
    addCell(row, run.signature, run.implicated + (run.line ? `line ${run.line}` : ""));
    return row;
  }

  /** @returns {void} */
  function draw() {
    const found = matching();
    pages = Math.max(1, Math.ceil(found.length / pageSize));
    state.page = Math.min(Math.max(state.page, 1), pages);
    const first = (state.page - 1) * pageSize;
    const shown = found.slice(first, first + pageSize);
    byId("rows").replaceChildren(...shown.map(rowOf));
    byId("status").textContent = found.length ? `${first + 1}–${first + shown.length} of ${found.length.toLocaleString("en")}` : "No run matches.";
    byId("previous").setAttribute("aria-disabled", String(state.page === 1));
    byId("next").setAttribute("aria-disabled", String(state.page === pages));
    for (const header of headers) {
      const column = header.dataset.sort;
      header.parentElement.setAttribute("aria-sort", state.sort === column ? "ascending" : state.sort === `-${column}` ? "descending" : "none");
    }
  }

  /** @type {(changes: Partial<typeof state>) => void} */
  function change(changes) {
    Object.assign(state, { page: 1 }, changes);
    draw();
    const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value !== "" && value !== 1));
    history.replaceState(null, "", `#runs?${query}`);
  }

  /** @returns {void} */
  function followAddress() {
    const [id, query] = location.hash.slice(1).split("?");
    if (id === "runs" && query !== undefined) {
      const given = new URLSearchParams(query);
      Object.assign(state, { q: given.get("q") ?? "", outcome: given.get("outcome") ?? "", sort: given.get("sort") ?? "", page: Math.floor(Number(given.get("page"))) || 1 });
      byId("search").value = state.q;
      byId("outcome").value = state.outcome;
    }
    draw();
    const target = id && byId(id);
    if (target) {
      if (target instanceof HTMLDetailsElement) target.open = true;
      target.scrollIntoView();
      target.focus({ preventScroll: true });
    }
  }

  byId("search").addEventListener("input", (event) => change({ q: event.target.value }));
  byId("outcome").addEventListener("change", (event) => change({ outcome: event.target.value }));
  byId("previous").addEventListener("click", () => change({ page: state.page - 1 }));
  byId("next").addEventListener("click", () => change({ page: state.page + 1 }));
  for (const header of headers) {
    const column = header.dataset.sort;
    header.addEventListener("click", () => change({ sort: state.sort === column ? `-${column}` : column }));
  }
  for (const type of ["keydown", "keyup"]) {
    addEventListener(type, (event) => {
      if (event.key !== "/" || event.target === byId("search")) return;
      event.preventDefault();
      if (type === "keyup") byId("search").focus(); // any sooner, and the slash may be typed there
    });
  }
  addEventListener("hashchange", followAddress);
  followAddress();
})();
