// The button that copies an issue, as Markdown that is ready to file.

/** @type {(event: MouseEvent) => Promise<void>} */
async function copyIssue(event) {
  const button = event.target.closest("button.copy");
  if (!button) return;
  const status = button.nextElementSibling;
  const text = (await loadIssues())[button.closest(".entry").id];
  if (!text) {
    status.textContent = "Its text was left out to keep this file small.";
    return;
  }
  try {
    await navigator.clipboard.writeText(text);
    status.textContent = "Copied.";
  } catch {
    // A page that is served without TLS has no clipboard.
    const box = element("textarea", { readonly: "", rows: "12", "aria-label": "The issue as Markdown" }, text);
    status.replaceChildren("The browser would not copy it, so it is selected here.", box);
    box.select();
  }
}

addEventListener("click", copyIssue);
