"use strict";
// Small helpers for building views. Text from logs reaches the page only as text nodes.

/** @typedef {Node|string|false|null|undefined} Child */

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Child|Child[])[]} children
 * @returns {HTMLElement}
 */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) {
    if (child) made.append(child);
  }
  return made;
}

/** @type {(id: string) => HTMLElement|null} */
const byId = (id) => document.getElementById(id);

/** @type {(href: string, ...children: Child[]) => HTMLElement} */
const link = (href, ...children) => element("a", { href }, ...children);

/** @type {(n: number) => string} */
const number = (n) => n.toLocaleString("en");

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(text: string) => HTMLElement} */
const caveat = (text) => element("p", { class: "caveat" }, text);

/**
 * Sets what a sentence has in backticks as code.
 * @type {(sentence: string) => Child[]}
 */
const withCode = (sentence) => sentence.split("`").map((text, i) => (i % 2 ? element("code", {}, text) : text));

/** @typedef {Record<string, string|undefined>} Params */

/**
 * Returns the address of a view, without the parameters that are empty.
 * @type {(view: string, params: Params) => string}
 */
function address(view, params) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value)).toString();
  return query ? `#${view}?${query}` : `#${view}`;
}

/**
 * Marks a link as one that changes the view in hand, so that following it keeps the reader's place.
 * @type {(href: string, id: string, ...children: Child[]) => HTMLElement}
 */
const control = (href, id, ...children) => element("a", { href, id, "data-in-place": "" }, ...children);

/** @type {(className: string, headings: HTMLElement[], rows: HTMLElement[]) => HTMLElement} */
function table(className, headings, rows) {
  const head = element("thead", {}, element("tr", {}, headings));
  return element("div", { class: "card" }, element("table", { class: className }, head, element("tbody", {}, rows)));
}

/** @type {(text: Child, className?: string) => HTMLElement} */
const heading = (text, className = "") => element("th", { scope: "col", class: className }, text);

/** @type {(items: Child[], separator: string) => Child[]} */
const joined = (items, separator) => items.flatMap((item, i) => (i ? [separator, item] : [item]));

const pageSize = 50;

/**
 * Returns the page of a list that an address asks for, and the controls to leave it.
 * @template T
 * @param {T[]} all
 * @param {string} view
 * @param {Params} params
 * @param {string} nothing what to say of an empty list
 * @returns {{shown: T[], pager: HTMLElement, onward: Child}} the pager goes above the list, and onward below it
 */
function paged(all, view, params, nothing) {
  const pages = Math.max(1, Math.ceil(all.length / pageSize));
  const page = Math.min(Math.max(Math.floor(Number(params.page)) || 1, 1), pages);
  const first = (page - 1) * pageSize;
  const shown = all.slice(first, first + pageSize);
  const range = `${number(first + 1)}–${number(first + shown.length)}`;
  const status = all.length ? `${range} of ${number(all.length)}` : nothing;
  /** @type {(to: number, id: string, text: string) => Child} */
  const step = (to, id, text) =>
    to >= 1 && to <= pages && control(address(view, { ...params, page: to > 1 ? String(to) : "" }), id, text);
  const pager = element("div", { class: "pager" },
    element("span", { class: "status", role: "status" }, status),
    step(page - 1, `${view}-previous`, "Previous"),
    step(page + 1, `${view}-next`, "Next"));
  const onward = page < pages &&
    element("p", { class: "onward" }, link(address(view, { ...params, page: String(page + 1) }), "Next page"));
  return { shown, pager, onward };
}

