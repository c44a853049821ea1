// A timeline is one stop for the Tab key, and the arrow keys move within it. A line below it reads out the run in hand.

/** @type {(mark: HTMLElement) => number} */
const columnOf = (mark) => parseInt(mark.style.gridColumnStart, 10);

/** @type {(mark: HTMLElement) => void} */
function readOut(mark) {
  mark.closest(".timeline").nextElementSibling.textContent = mark.title;
}

/**
 * Returns the mark that a key leads to from another: along its lane, or to the nearest in the next lane.
 * @type {(mark: HTMLElement, key: string) => HTMLElement|undefined}
 */
function markAfter(mark, key) {
  const lane = mark.closest(".lane");
  /** @type {(other: Element|null) => HTMLElement|undefined} */
  const nearestIn = (other) => {
    const distance = (one) => Math.abs(columnOf(one) - columnOf(mark));
    return [...(other?.querySelectorAll("a") ?? [])].sort((a, b) => distance(a) - distance(b))[0] ?? mark;
  };
  return {
    ArrowLeft: () => mark.previousElementSibling ?? mark,
    ArrowRight: () => mark.nextElementSibling ?? mark,
    Home: () => mark.parentElement.firstElementChild,
    End: () => mark.parentElement.lastElementChild,
    ArrowUp: () => nearestIn(lane.previousElementSibling),
    ArrowDown: () => nearestIn(lane.nextElementSibling),
  }[key]?.();
}

/**
 * Scrolls each timeline in a view to its tab stop, which is at first where its leading break began.
 * It moves to the bar of a break that the address names, unless the reader is in the timeline.
 * @type {(section: HTMLElement, named: HTMLElement|null) => void}
 */
function openTimelines(section, named) {
  for (const timeline of section.querySelectorAll(".timeline")) {
    const bar = named && timeline.querySelector(`a[href="#${CSS.escape(named.id)}"]`);
    if (bar && !timeline.contains(document.activeElement)) takeTabStop(bar);
    const mark = timeline.querySelector('a[tabindex="0"]');
    const names = timeline.querySelector(".name").offsetWidth;
    const fromLeft = names + (timeline.clientWidth - names) / 3; // so that some good runs show before it
    timeline.scrollLeft += mark.getBoundingClientRect().left - timeline.getBoundingClientRect().left - fromLeft;
    readOut(mark);
    hideCutDates(timeline);
  }
}

/**
 * A date that is scrolled partly out of sight would read as another: "Dec 18" as "8", or as "Dec 1".
 * @type {(timeline: HTMLElement) => void}
 */
function hideCutDates(timeline) {
  const from = timeline.querySelector(".name").getBoundingClientRect().right - 1;
  const to = timeline.getBoundingClientRect().right + 1;
  for (const date of timeline.querySelectorAll(".dates > div span")) {
    const { left, right } = date.getBoundingClientRect();
    date.style.visibility = left < from || right > to ? "hidden" : "";
  }
}

addEventListener("scroll", ({ target }) => {
  if (target.matches?.(".timeline")) hideCutDates(target);
}, { capture: true });
addEventListener("resize", () => document.querySelectorAll(".view:not([hidden]) .timeline").forEach(hideCutDates));

addEventListener("keydown", (event) => {
  const plain = !event.altKey && !event.ctrlKey && !event.metaKey; // Alt and an arrow is the browser's Back
  const next = plain && event.target.matches(".timeline a") && markAfter(event.target, event.key);
  if (!next) return;
  event.preventDefault();
  next.focus();
});
addEventListener("focusin", ({ target }) => {
  if (target.matches(".timeline a")) takeTabStop(target);
});
addEventListener("mouseover", ({ target }) => {
  if (target.matches(".timeline a")) readOut(target);
});

/** @type {(mark: HTMLElement) => void} */
function takeTabStop(mark) {
  mark.closest(".timeline").querySelector('a[tabindex="0"]').tabIndex = -1;
  mark.tabIndex = 0;
  readOut(mark);
}
