// The console's entry point. This module shows the view for the URL's hash, refreshes the view, and handles clicks on
// the view's buttons.

import { apiPath, callApi } from "./api.js";
import { refreshHealth, showOutcome, showStale } from "./banners.js";
import { blockedView } from "./blocked-everywhere.js";
import { logView } from "./change-log.js";
import { auditView, doctorView } from "./diagnostics.js";
import { el, link, updateChildren } from "./dom.js";
import { formatErrorMessage } from "./format.js";
import { orderListView } from "./order-list.js";
import { orderView } from "./order.js";
import { publishView } from "./publish.js";
import { refundsView } from "./refunds.js";
import { saleFormView } from "./sale-form.js";
import { salesView } from "./sale-list.js";
import { saleView } from "./sale.js";
import { searchView } from "./search.js";

/** @import { Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

const REFRESH_INTERVAL_MS = 2000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const searchForm = /** @type {HTMLFormElement} */ (document.querySelector("#search"));
const roleLabel = /** @type {Element} */ (document.querySelector("#role"));

// This counter increases each time a view is opened. The refresh loop of the previous view stops when it sees that the
// counter has changed.
let latestNavigation = 0;
/** @type {View | undefined} */
let currentView;
/** @type {Map<string, View>} The views that contain unsaved input, by hash. The Back button must not lose that input. */
const drafts = new Map();

/**
 * @param {string} hash Such as "#/sales/kicks".
 * @returns {Promise<View>}
 */
async function loadView(hash) {
  const [kind, name, part, ...filters] = hash.slice("#/".length).split("/").map(decodeURIComponent);

  /** @type {Schemas["Whoami"]} */
  const { role, door_url: doorUrl } = await callApi(apiPath("whoami"));
  const isOperator = role === "operator";
  updateChildren(roleLabel, isOperator ? "" : "read only");

  if (kind === "new" || (kind === "sales" && part === "copy")) {
    if (!isOperator) return readOnlyView();
    const draft = drafts.get(hash);
    const view = draft?.hasDraft?.() ? draft : await saleFormView(name);
    drafts.set(hash, view);
    return view;
  }
  if (kind === "sales" && part === "orders") return orderListView(name, filters, isOperator);
  if (kind === "sales" && part === "publish") return publishView(name, doorUrl);
  if (kind === "sales" && part === "log") return logView(name);
  if (kind === "sales" && part === "refunds") return refundsView(name, isOperator);
  if (kind === "sales" && part === "audit") return auditView(name, isOperator);
  if (kind === "sales") return saleView(name, isOperator);
  if (kind === "orders") return orderView(name, isOperator);
  if (kind === "search") return searchView(name);
  if (kind === "doctor") return doctorView();
  if (kind === "blocked") return blockedView(isOperator);
  return salesView(isOperator, kind === "list" ? [name, part, ...filters] : []);
}

/** @returns {View} */
function readOnlyView() {
  const text = el("p", {}, "Your key can only read data. To create a sale, you need an admin key.");
  return { title: "Read only", nodes: [el("h1", {}, "You cannot create a sale"), text, link("Show all sales")] };
}

async function watchHealth() {
  for (;;) {
    if (!document.hidden) await refreshHealth();
    await new Promise((resume) => setTimeout(resume, REFRESH_INTERVAL_MS));
  }
}

/**
 * Loads the view for the current URL, and retries until the view has loaded. Then refreshes the view periodically until
 * the user leaves the view.
 */
async function showView() {
  latestNavigation++;
  const navigation = latestNavigation;
  currentView = undefined;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  showOutcome("");
  showStale("");

  while (navigation === latestNavigation) {
    try {
      if (!currentView) {
        const view = await loadView(location.hash);
        if (navigation !== latestNavigation) return;
        currentView = view;
        main.replaceChildren(...view.nodes);
        document.title = `${view.title} · Doorbuster`;
        scrollTo(0, 0);
        if (navigation > 1) main.focus({ preventScroll: true });
      } else if (!document.hidden) {
        await currentView.refresh?.();
      }
      if (navigation === latestNavigation) showStale("");
    } catch (error) {
      if (navigation !== latestNavigation) return;
      const message = formatErrorMessage(/** @type {Error} */ (error).message);
      if (!currentView) main.replaceChildren();
      showStale(currentView ? `${message} What you see may be out of date.` : message);
    }
    await new Promise((resume) => setTimeout(resume, REFRESH_INTERVAL_MS));
  }
}

/** @param {MouseEvent} event */
async function runButton({ target: button, detail: clicks }) {
  const view = currentView;
  const run = button instanceof HTMLButtonElement && view?.actions?.[button.name];
  // Ignore the second click of a double click. After the first click, a different button may be under the mouse
  // pointer.
  if (!run || clicks > 1) return;
  const label = button.ariaLabel ?? button.textContent;
  showOutcome("");
  try {
    await run(button.value);
  } catch (error) {
    const message = formatErrorMessage(/** @type {Error} */ (error).message);
    showOutcome(`“${label}” failed. ${message}`, true);
  }
  await view.refresh?.(true).catch(() => {}); // The next periodic refresh will show the error.
  const focusIsLost = !button.isConnected && document.activeElement === document.body;
  if (view === currentView && focusIsLost) main.focus({ preventScroll: true });
}

/** @param {SubmitEvent} event */
function search(event) {
  event.preventDefault();
  const text = String(new FormData(searchForm).get("text"));
  const hash = "#/search/" + encodeURIComponent(text);
  if (hash === location.hash) showView(); // Repeating the same search does not fire a hashchange event.
  location.hash = hash;
}

main.addEventListener("click", runButton);
addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((view) => view.hasDraft?.())) event.preventDefault();
});
searchForm.addEventListener("submit", search);
addEventListener("hashchange", showView);
showView();
watchHealth();
