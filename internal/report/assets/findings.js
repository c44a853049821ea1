// The findings are written as HTML, so they are sorted and narrowed where they stand.

/** The rows of the index of findings, in the order in which they were written. */
const indexRows = [...document.querySelectorAll("#findings .index tbody tr")];

/** @type {Column<HTMLElement>[]} */
const indexColumns = [...document.querySelectorAll("#findings .index th")].map((cell, at) => {
  const isFigure = cell.classList.contains("figure");
  return {
    name: cell.textContent.toLowerCase().replace(" ", "-"),
    title: cell.textContent,
    value: ({ cells }) => (isFigure ? Number(cells[at].textContent.replaceAll(",", "")) : cells[at].textContent),
    compare: isFigure ? largestFirst : naturally,
    className: cell.className,
  };
});

/**
 * With only=culprits, the other findings are hidden.
 * @type {(params: Params) => void}
 */
function arrangeFindings({ sort = byId("findings").dataset.order, only }) {
  const index = document.querySelector("#findings .index");
  if (!index) return;
  index.tHead.rows[0].replaceChildren(...sortHeadings(indexColumns, "findings", { sort, only }));
  index.tBodies[0].replaceChildren(...sortedBy(indexRows, indexColumns, sort));
  byId("only-culprits").hidden = !only;
  for (const finding of document.querySelectorAll("#findings [data-verdict]")) {
    finding.hidden = Boolean(only) && finding.dataset.verdict !== "culprit";
  }
}
