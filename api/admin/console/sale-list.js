// The list of all sales.

import { fetchSales } from "./api.js";
import { badge, el, link, numeric, row, table, updateChildren } from "./dom.js";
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
    link(sale.title, "sales", sale.slug),
    stateBadges(sale),
    formatTime(sale.starts_at),
    formatTime(sale.ends_at),
    formatCount(sale.totals.confirmed),
    formatMoney(sale.totals.takings_minor, sale),
  ]);
  return table(columns, rows, "There are no sales yet.");
}

/** @param {Sale} sale */
export function stateBadges(sale) {
  const alsoPaused = sale.paused && sale.state === "scheduled";
  return el("span", {}, badge(sale.state), " ", alsoPaused ? badge("paused") : "");
}
