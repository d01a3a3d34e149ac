// The list of all sales.

import { fetchSales, serverNow } from "./api.js";
import { health } from "./banners.js";
import { badge, el, link, muted, numeric, row, table, updateChildren } from "./dom.js";
import { formatCount, formatMoney, formatTime } from "./format.js";

/** @import { Sale } from "./api.js" */
/** @import { View } from "./dom.js" */

/**
 * @param {boolean} isOperator
 * @returns {Promise<View>}
 */
export async function salesView(isOperator) {
  const list = el("section");

  async function refresh() {
    const sales = await fetchSales();
    updateChildren(list, salesTable(sales));
  }

  await refresh();
  const create = isOperator ? Object.assign(link("New sale", "new"), { className: "button primary" }) : "";
  return { title: "Sales", nodes: [row(el("h1", {}, "Sales"), create), list], refresh };
}

/** @param {Sale[]} sales */
function salesTable(sales) {
  const columns = ["Sale", "State", "Starts", "Ends", numeric("Confirmed"), numeric("Takings")];
  const rows = sales.map((sale) => [
    el("span", {}, link(sale.title, "sales", sale.slug), el("br"), muted(sale.slug)),
    stateBadges(sale),
    formatTime(sale.starts_at),
    formatTime(sale.ends_at),
    link(formatCount(sale.totals.confirmed), "sales", sale.slug, "orders", "confirmed"),
    formatMoney(sale.totals.takings_minor, sale),
  ]);
  return table(columns, rows, "There are no sales yet.");
}

/** @param {Sale} sale */
export function isOver(sale) {
  return sale.state === "ended" || sale.state === "closed";
}

/** @param {Sale} sale */
export function isInEarlyAccess(sale) {
  return sale.state === "scheduled" && new Date(sale.early_starts_at ?? "") <= serverNow();
}

/** @param {Sale} sale */
export function stateBadges(sale) {
  const isEarly = isInEarlyAccess(sale);
  const alsoPaused = sale.paused && sale.state === "scheduled";
  const shouldSell = sale.state === "open" || (isEarly && !sale.paused);
  const isDown = health?.redis_up === false || sale.gate === "unreachable" || sale.gate === "rebuilding";
  const normal = isEarly ? badge("open", "early access") : badge(sale.state);
  return el(
    "span",
    {},
    shouldSell && isDown ? badge("fail", "not selling") : normal,
    " ",
    alsoPaused ? badge("paused") : "",
  );
}
