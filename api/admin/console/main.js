// @ts-check
// Shows the view that the address names, and keeps it fresh.

import { call, path, sales } from "./api.js";
import { badge, complain, count, el, link, money, table, update, when } from "./dom.js";
import { orderView, searchView } from "./orders.js";
import { saleView } from "./sale.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const search = /** @type {HTMLFormElement} */ (document.querySelector("#search"));

/** @returns {Promise<import("./dom.js").View>} */
async function salesView() {
  const list = el("section");
  const refresh = async () => update(list, table(["Sale", "State", "~Starts", "~Ends", "#Confirmed", "#Takings"], (await sales()).map((sale) => [
    link(sale.title, "sales", sale.slug), badge(sale.state), when(sale.starts_at), when(sale.ends_at),
    count(sale.totals.confirmed), money(sale.totals.takings_minor, sale),
  ]), "There are no sales yet. Create one with: doorbuster sale create FILE"));
  await refresh();
  return { title: "Sales", node: [el("h1", {}, "Sales"), list], refresh };
}

/** @returns {Promise<import("./dom.js").View>} */
async function viewOf(/** @type {string} */ hash) {
  const [kind, name] = hash.slice(2).split("/").map(decodeURIComponent);
  const { role } = await call(path("whoami"));
  update(/** @type {Element} */ (document.querySelector("#role")), role === "viewer" ? "read only" : "");
  if (kind === "sales") return saleView(name, role === "operator");
  if (kind === "orders") return orderView(name);
  if (kind === "search") return searchView(name);
  return salesView();
}

let visits = 0;

async function show() {
  const visit = ++visits;
  let view, failed = true;
  for (; visit === visits; await new Promise((resume) => setTimeout(resume, 2000))) {
    try {
      if (view && !document.hidden) await view.refresh?.();
      if (!view) {
        view = await viewOf(location.hash);
        if (visit !== visits) return;
        main.replaceChildren(...view.node);
        document.title = `${view.title} · Doorbuster`;
        if (visit > 1) main.focus();
      }
      if (failed) complain("");
      failed = false;
    } catch (error) {
      if (visit !== visits) return;
      if (!view) main.replaceChildren();
      complain(/** @type {Error} */ (error).message + (view ? " What you see may be out of date." : ""));
      failed = true;
    }
  }
}

search.addEventListener("submit", (event) => {
  event.preventDefault();
  const hash = "#/search/" + encodeURIComponent(String(new FormData(search).get("text")));
  if (hash === location.hash) show();
  location.hash = hash;
});
addEventListener("hashchange", show);
show();
