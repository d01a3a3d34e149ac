// @ts-check
// Shows the view that the address names, and keeps it fresh.

import { call, path } from "./api.js";
import { clearTrouble, showTrouble, update } from "./dom.js";
import { orderView, searchView } from "./orders.js";
import { saleView } from "./sale.js";
import { salesView } from "./sales.js";

const REFRESH_INTERVAL_MS = 2000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const searchForm = /** @type {HTMLFormElement} */ (document.querySelector("#search"));
const roleLabel = /** @type {Element} */ (document.querySelector("#role"));

// Each call of show is a visit, and lasts until the next one begins.
let latestVisit = 0;

/**
 * @param {string} hash Such as "#/sales/kicks".
 * @returns {Promise<import("./dom.js").View>}
 */
async function loadView(hash) {
  const segments = hash.slice("#/".length).split("/");
  const [kind, name] = segments.map(decodeURIComponent);

  /** @type {{role: string}} */
  const { role } = await call(path("whoami"));
  update(roleLabel, role === "viewer" ? "read only" : "");

  if (kind === "sales") return saleView(name, role === "operator");
  if (kind === "orders") return orderView(name);
  if (kind === "search") return searchView(name);
  return salesView();
}

/** Loads the view, trying until that works, and then refreshes it for as long as the visit lasts. */
async function show() {
  latestVisit++;
  const visit = latestVisit;
  /** @type {import("./dom.js").View | undefined} */
  let view;
  // A success clears only this loop's trouble or an earlier visit's, so that a button's failure stays to be read.
  let troubleToClear = true;

  while (visit === latestVisit) {
    try {
      if (!view) {
        view = await loadView(location.hash);
        if (visit !== latestVisit) return;
        main.replaceChildren(...view.nodes);
        document.title = `${view.title} · Doorbuster`;
        if (visit > 1) main.focus();
      } else if (!document.hidden) {
        await view.refresh?.();
      }
      if (troubleToClear) clearTrouble();
      troubleToClear = false;
    } catch (error) {
      if (visit !== latestVisit) return;
      const { message } = /** @type {Error} */ (error);
      if (view) {
        showTrouble(`${message} What you see may be out of date.`);
      } else {
        main.replaceChildren();
        showTrouble(message);
      }
      troubleToClear = true;
    }
    await new Promise((resume) => setTimeout(resume, REFRESH_INTERVAL_MS));
  }
}

/** @param {SubmitEvent} event */
function search(event) {
  event.preventDefault();
  const text = String(new FormData(searchForm).get("text"));
  const hash = "#/search/" + encodeURIComponent(text);
  if (hash === location.hash) show(); // the same search again fires no hashchange
  location.hash = hash;
}

searchForm.addEventListener("submit", search);
addEventListener("hashchange", show);
show();
