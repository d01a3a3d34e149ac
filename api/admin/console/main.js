// @ts-check
// Shows the view that the address names, keeps it fresh, and runs its buttons.

import { call, path } from "./api.js";
import { auditView, doctorView } from "./checks.js";
import { update } from "./dom.js";
import { plainly } from "./format.js";
import { logView } from "./log.js";
import { orderView } from "./order.js";
import { searchView } from "./orders.js";
import { refundsView } from "./refunds.js";
import { saleFormView } from "./sale-form.js";
import { saleView } from "./sale.js";
import { salesView } from "./sales.js";

/** @import { View } from "./dom.js" */

const REFRESH_INTERVAL_MS = 2000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const searchForm = /** @type {HTMLFormElement} */ (document.querySelector("#search"));
const roleLabel = /** @type {Element} */ (document.querySelector("#role"));
/** Says that the view may be out of date, for as long as that is so. */
const trouble = /** @type {HTMLElement} */ (document.querySelector("#trouble"));
/** Says that a button has failed, until it is dismissed or a button works. */
const failure = /** @type {HTMLElement} */ (document.querySelector("#failure"));

// Each call of show is a visit, and lasts until the next one begins.
let latestVisit = 0;
/** @type {View | undefined} */
let shown;

/**
 * @param {string} hash Such as "#/sales/kicks".
 * @returns {Promise<View>}
 */
async function loadView(hash) {
  const [kind, name, part] = hash.slice("#/".length).split("/").map(decodeURIComponent);

  /** @type {{role: string}} */
  const { role } = await call(path("whoami"));
  const isOperator = role === "operator";
  update(roleLabel, isOperator ? "" : "read only");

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

/** @param {string} message An empty one hides the banner. */
function showTrouble(message) {
  update(trouble, message);
  trouble.hidden = !message;
}

/** Loads the view, trying until that works, and then refreshes it for as long as the visit lasts. */
async function show() {
  latestVisit++;
  const visit = latestVisit;
  shown = undefined;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();

  while (visit === latestVisit) {
    try {
      if (!shown) {
        const view = await loadView(location.hash);
        if (visit !== latestVisit) return;
        shown = view;
        main.replaceChildren(...view.nodes);
        document.title = `${view.title} · Doorbuster`;
        if (visit > 1) main.focus();
      } else if (!document.hidden) {
        await shown.refresh?.();
      }
      if (visit === latestVisit) showTrouble("");
    } catch (error) {
      if (visit !== latestVisit) return;
      const message = plainly(/** @type {Error} */ (error).message);
      if (!shown) main.replaceChildren();
      showTrouble(shown ? `${message} What you see may be out of date.` : message);
    }
    await new Promise((resume) => setTimeout(resume, REFRESH_INTERVAL_MS));
  }
}

/** @param {MouseEvent} event */
async function runButton({ target: button, detail: clicks }) {
  const view = shown;
  const run = button instanceof HTMLButtonElement && view?.actions?.[button.name];
  // The second click of a double one may meet another button, which has taken the place of the first.
  if (!run || clicks > 1) return;
  const label = button.ariaLabel ?? button.textContent;
  try {
    await run(button.value);
    failure.hidden = true;
  } catch (error) {
    update(failure.children[0], `“${label}” has failed. ${plainly(/** @type {Error} */ (error).message)}`);
    failure.hidden = false;
  }
  await view.refresh?.(true).catch(() => {}); // the next refresh says what is wrong
  const focusIsLost = !button.isConnected && document.activeElement === document.body;
  if (view === shown && focusIsLost) main.focus({ preventScroll: true });
}

/** @param {SubmitEvent} event */
function search(event) {
  event.preventDefault();
  const text = String(new FormData(searchForm).get("text"));
  const hash = "#/search/" + encodeURIComponent(text);
  if (hash === location.hash) show(); // the same search again fires no hashchange
  location.hash = hash;
}

main.addEventListener("click", runButton);
failure.querySelector("button")?.addEventListener("click", () => (failure.hidden = true));
searchForm.addEventListener("submit", search);
addEventListener("hashchange", show);
show();
