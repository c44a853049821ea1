// Shows the view that the address names. All that a view shows is in its address, so any can be shared.

/** @typedef {{title: string, parts: Child[]}} View */

/** @type {Map<string, {section: string, tab: string, draw: (params: Params) => Promise<View>}>} */
const drawnViews = new Map([
  ["runs", { section: "runs", tab: "runs", draw: runsView }],
  ["run", { section: "run", tab: "runs", draw: runView }],
  ["crates", { section: "crates", tab: "crates", draw: cratesView }],
  ["crate", { section: "runs", tab: "crates", draw: crateView }],
]);

const search = /** @type {HTMLInputElement} */ (byId("search"));
const reportTitle = document.title;
let latestRoute = 0;

/** @type {(hash: string) => {name: string, params: Params}} */
function readAddress(hash) {
  const [name, query] = hash.slice(1).split(/\?(.*)/s);
  const params = Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value));
  return { name, params };
}

/**
 * @param {boolean} inPlace the reader changed the view in hand, and stays where they are
 * @returns {Promise<void>}
 */
async function route(inPlace) {
  const turn = ++latestRoute;
  const { name, params } = readAddress(location.hash);
  const focused = document.activeElement.id;
  const written = name ? byId(name) : byId("overview");
  const drawn = drawnViews.get(name) ?? (written?.closest(".view:not(.drawn)") ? null : unknownView);
  const section = drawn ? byId(drawn.section) : written.closest(".view");
  document.body.setAttribute("aria-busy", "true");
  let title = written?.closest("[data-title]")?.dataset.title;
  if (drawn) {
    const view = await drawn.draw(params).catch((error) => ({ title: "Error", parts: [caveat(`This view could not be drawn: ${error}`)] }));
    if (turn !== latestRoute) return;
    const unfolded = inPlace ? [...section.querySelectorAll("details[id][open]")] : [];
    section.replaceChildren(...view.parts.filter(Boolean));
    for (const { id } of unfolded) byId(id)?.toggleAttribute("open", true);
    title = view.title;
  }
  if (!drawn) arrangeWritten(section, params);
  if (name === "findings" && params.only) title = "Culprits";
  for (const view of document.querySelectorAll(".view")) view.hidden = view !== section;
  setTitle(title);
  markTab(drawn ? drawn.tab : section.id, drawn?.tab === name);
  if (!inPlace || focused !== search.id) search.value = params.q ?? "";

  if (inPlace) {
    byId(focused)?.focus({ preventScroll: true }); // it may have been drawn anew
  } else if (history.state) {
    restorePlace(history.state);
  } else {
    arriveAt(drawn ? null : written);
  }
  openTimelines(section, drawn ? null : written);
  document.body.setAttribute("aria-busy", "false");
  document.body.dataset.shows = location.hash;
}

const unknownView = {
  section: "run",
  tab: "",
  draw: async () => {
    const text = element("p", {}, "This report has nothing at ", element("code", {}, location.hash),
      ". The address may be of another report, or of a part that was left out. ", link("#overview", "Go to the overview"));
    return { title: "No such page", parts: [element("h2", {}, "No such page"), text] };
  },
};

/** @type {(title: string) => void} */
function setTitle(title) {
  document.title = `${title} · ${reportTitle}`;
}

/**
 * A table's tab takes the table's address, so that it leads back to what the reader left there.
 * @type {(name: string, remember: boolean) => void}
 */
function markTab(name, remember) {
  for (const tab of document.querySelectorAll("[data-leads-to]")) {
    const current = tab.dataset.leadsTo === name;
    tab.setAttribute("aria-current", current ? "page" : "false");
    if (current && remember) tab.setAttribute("href", location.hash);
  }
}

/** @type {(hash: string) => void} */
function changeInPlace(hash) {
  history.replaceState(placeNow(), "", hash);
  route(true);
}

/** @returns {void} */
function followSearch() {
  const { name, params } = readAddress(location.hash);
  if (name === "runs" || name === "crates") {
    changeInPlace(address(name, { ...params, q: search.value, page: "" }));
    return;
  }
  savePlace();
  history.pushState(null, "", address("runs", { q: search.value }));
  route(true);
}

/** @type {(event: MouseEvent) => void} */
function followClick(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const followed = event.target.closest("a");
  const row = event.target.closest("[data-opens]");
  savePlace(followed ?? row?.querySelector("a") ?? undefined);
  if (followed?.hasAttribute("data-in-place")) {
    event.preventDefault();
    changeInPlace(followed.getAttribute("href"));
  }
  if (followed) return;

  if (row && getSelection().isCollapsed) location.hash = row.dataset.opens;

  // The address names the entry that is open, so that it can be shared.
  const entry = event.target.closest(".entry > summary")?.parentElement;
  if (entry) {
    const named = entry.open ? byId("overview") : entry; // the click has yet to fold or unfold it
    history.replaceState(null, "", `#${named.id}`);
    setTitle(named.dataset.title);
    document.body.dataset.shows = location.hash;
  }
}

/** @type {(event: KeyboardEvent) => void} */
function focusSearchOnSlash(event) {
  if (event.key !== "/" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  if (event.type === "keyup") search.focus(); // any sooner, and the slash may be typed there
}

search.addEventListener("input", followSearch);
search.addEventListener("focus", prepareSearch);
addEventListener("click", followClick);
addEventListener("keydown", focusSearchOnSlash);
addEventListener("keyup", focusSearchOnSlash);
addEventListener("hashchange", () => route(false));
// Until the page has loaded, a browser may still go to the element that the address names, and take the focus there.
addEventListener("load", () => route(false));
