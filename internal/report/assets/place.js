// The reader's place in a view: how far it is scrolled, what is unfolded and what has the focus.
// It is kept in the view's entry of the browser's history, so Back and a reload return to it.

/** @typedef {{top: number, open: number[], focus: number}} Place its elements go by their order in the view */

/** @type {() => HTMLElement} */
const shownView = () => document.querySelector(".view:not([hidden])");

/** @type {() => HTMLElement[]} */
const focusable = () => [...document.querySelectorAll("nav a"), ...shownView().querySelectorAll("a, summary, button, select, [tabindex]")];

let savingPlace = 0;

/**
 * @param {Element} [focused] where a click does not move the focus, as on a row
 * @returns {Place}
 */
function placeNow(focused = document.activeElement) {
  const open = [...shownView().querySelectorAll("details")].flatMap((details, i) => (details.open ? [i] : []));
  return { top: scrollY, open, focus: focusable().indexOf(focused) };
}

/** @type {(focused?: Element) => void} */
function savePlace(focused) {
  clearTimeout(savingPlace);
  const settled = document.body.dataset.shows === location.hash;
  if (settled) history.replaceState(placeNow(focused), "");
}

/**
 * Browsers limit how often a page may write its history.
 * @returns {void}
 */
function savePlaceSoon() {
  clearTimeout(savingPlace);
  savingPlace = setTimeout(() => savePlace(), 150);
}

/** @type {(place: Place) => void} */
function restorePlace({ top, open, focus }) {
  shownView().querySelectorAll("details").forEach((details, i) => (details.open = open.includes(i)));
  (focusable()[focus] ?? shownView()).focus({ preventScroll: true });
  scrollTo(0, top);
}

/**
 * Goes to a view that the reader has not been in, or to an element of it.
 * @type {(anchor: HTMLElement|null) => void}
 */
function arriveAt(anchor) {
  for (let around = anchor?.closest("details"); around; around = around.parentElement.closest("details")) {
    around.open = true;
  }
  const target = anchor ?? shownView();
  if (target === shownView()) {
    scrollTo(0, 0);
  } else {
    target.scrollIntoView();
  }
  (target.matches("details") ? target.querySelector("summary") : target).focus({ preventScroll: true });
}

history.scrollRestoration = "manual";
for (const type of ["scroll", "focusin", "toggle"]) addEventListener(type, savePlaceSoon, { capture: true });
