// The console's entry point. This module shows the view for the URL's hash, refreshes the view, and handles clicks on
// the view's buttons.

import { apiPath, callApi } from "./api.js";
import { logView } from "./change-log.js";
import { auditView, doctorView } from "./diagnostics.js";
import { updateChildren } from "./dom.js";
import { formatErrorMessage } from "./format.js";
import { orderView } from "./order.js";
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
/** The banner that is visible for as long as the view cannot be loaded or refreshed. */
const staleBanner = /** @type {HTMLElement} */ (document.querySelector("#trouble"));
/** The banner for a failed action. Visible until the user closes the banner or a later action succeeds. */
const failureBanner = /** @type {HTMLElement} */ (document.querySelector("#failure"));

// This counter increases each time a view is opened. The refresh loop of the previous view stops when it sees that the
// counter has changed.
let latestNavigation = 0;
/** @type {View | undefined} */
let currentView;

/**
 * @param {string} hash Such as "#/sales/kicks".
 * @returns {Promise<View>}
 */
async function loadView(hash) {
  const [kind, name, part] = hash.slice("#/".length).split("/").map(decodeURIComponent);

  /** @type {Schemas["Whoami"]} */
  const { role } = await callApi(apiPath("whoami"));
  const isOperator = role === "operator";
  updateChildren(roleLabel, isOperator ? "" : "read only");

  if (kind === "sales" && part === "copy") return saleFormView(name);
  if (kind === "sales" && part === "log") return logView(name);
  if (kind === "sales" && part === "refunds") return refundsView(name, isOperator);
  if (kind === "sales" && part === "audit") return auditView(name, isOperator);
  if (kind === "sales") return saleView(name, isOperator);
  if (kind === "new") return saleFormView();
  if (kind === "orders") return orderView(name, isOperator);
  if (kind === "search") return searchView(name);
  if (kind === "doctor") return doctorView();
  return salesView(isOperator);
}

/** @param {string} message An empty string hides the banner. */
function showStaleBanner(message) {
  updateChildren(staleBanner, message);
  staleBanner.hidden = !message;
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

  while (navigation === latestNavigation) {
    try {
      if (!currentView) {
        const view = await loadView(location.hash);
        if (navigation !== latestNavigation) return;
        currentView = view;
        main.replaceChildren(...view.nodes);
        document.title = `${view.title} · Doorbuster`;
        if (navigation > 1) main.focus();
      } else if (!document.hidden) {
        await currentView.refresh?.();
      }
      if (navigation === latestNavigation) showStaleBanner("");
    } catch (error) {
      if (navigation !== latestNavigation) return;
      const message = formatErrorMessage(/** @type {Error} */ (error).message);
      if (!currentView) main.replaceChildren();
      showStaleBanner(currentView ? `${message} What you see may be out of date.` : message);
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
  try {
    await run(button.value);
    failureBanner.hidden = true;
  } catch (error) {
    updateChildren(
      failureBanner.children[0],
      `“${label}” failed. ${formatErrorMessage(/** @type {Error} */ (error).message)}`,
    );
    failureBanner.hidden = false;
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
failureBanner.querySelector("button")?.addEventListener("click", () => (failureBanner.hidden = true));
searchForm.addEventListener("submit", search);
addEventListener("hashchange", showView);
showView();
