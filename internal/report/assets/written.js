// The overview and the findings are written as HTML, so they are sorted and narrowed where they stand.

/** @type {(cell: HTMLElement, at: number) => Column<HTMLElement>} */
function columnUnder(cell, at) {
  const isFigure = cell.classList.contains("figure");
  return {
    name: cell.textContent.toLowerCase().replace(" ", "-"),
    title: cell.textContent,
    value: ({ cells }) => (isFigure ? Number(cells[at].textContent.replaceAll(",", "")) : cells[at].textContent.trim()),
    compare: isFigure ? largestFirst : naturally,
    className: cell.className,
  };
}

/** Each table has its rows in the order in which they were written, and the parameter of an address that sorts it. */
const writtenTables = [...document.querySelectorAll("table[data-sorted-by]")].map((table) => ({
  table,
  key: table.dataset.sortedBy,
  columns: [...table.tHead.rows[0].cells].map(columnUnder),
  rows: [...table.tBodies[0].rows],
}));

/**
 * With only=culprits, the other findings are hidden.
 * @type {(section: HTMLElement, asked: Params) => void}
 */
function arrangeWritten(section, asked) {
  const params = { sort: section.dataset.order, ...asked };
  for (const { table, key, columns, rows } of writtenTables.filter(({ table }) => section.contains(table))) {
    table.tHead.rows[0].replaceChildren(...sortHeadings(columns, section.id, params, key));
    table.tBodies[0].replaceChildren(...sortedBy(rows, columns, params[key]));
  }
  section.querySelector("#only-culprits")?.toggleAttribute("hidden", !params.only);
  for (const finding of section.querySelectorAll("[data-verdict]")) {
    finding.hidden = Boolean(params.only) && finding.dataset.verdict !== "culprit";
  }
}
