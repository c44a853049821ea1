// Sorting a table by a column. The column is in the address, as sort=NAME or for the reverse sort=-NAME.

/** Orders 1.9.0 before 1.10.0. */
const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** @type {(a: number, b: number) => number} */
const largestFirst = (a, b) => b - a;

/**
 * @template T
 * @typedef {{name: string, title: string, value: (item: T) => any, compare: (a: any, b: any) => number,
 *   className?: string, format?: (value: number) => string}} Column
 */

/**
 * Returns a sorted copy of a list. Items that are equal, or all where no column is named, keep their order.
 * @template T
 * @type {(items: T[], columns: Column<T>[], sort?: string) => T[]}
 */
function sortedBy(items, columns, sort = "") {
  const column = columns.find(({ name }) => name === sort.replace(/^-/, ""));
  if (!column) return items;
  // A column has few values and a collator is slow, so only those are compared.
  const values = [...new Set(items.map(column.value))].sort(column.compare);
  const ranks = new Map(values.map((value, rank) => [value, sort.startsWith("-") ? -rank : rank]));
  return items.toSorted((a, b) => ranks.get(column.value(a)) - ranks.get(column.value(b)));
}

/**
 * Returns a table's headings, each a link that sorts by its column.
 * @type {(columns: Column<any>[], view: string, params: Params, key?: string) => HTMLElement[]}
 */
function sortHeadings(columns, view, params, key = "sort") {
  return columns.map(({ name, title, compare, className }) => {
    const sort = params[key] === name ? `-${name}` : name;
    const cell = heading(control(address(view, { ...params, [key]: sort, page: "" }), `${view}-${key}-${name}`, title), className);
    if (params[key]?.replace(/^-/, "") === name) {
      const isDescending = (compare === largestFirst) !== params[key].startsWith("-");
      cell.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    }
    return cell;
  });
}

/**
 * @template T
 * @type {(name: string, title: string, value: (item: T) => number) => Column<T>}
 */
const figureColumn = (name, title, value) => ({ name, title, value, compare: largestFirst, className: "figure" });

/**
 * Returns an item's cells for the columns of figures. On a phone, each has its column's title beside it.
 * @template T
 * @type {(columns: Column<T>[], item: T) => HTMLElement[]}
 */
function figureCells(columns, item) {
  return columns.filter(({ className }) => className === "figure").map(({ title, value, format = number }) =>
    element("td", { class: value(item) > 0 ? "figure" : "figure zero", "data-label": title.toLowerCase() }, format(value(item))));
}
