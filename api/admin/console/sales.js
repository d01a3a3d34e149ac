// @ts-check
// The list of all sales.

import { fetchSales } from "./api.js";
import { badge, el, link, table, update } from "./dom.js";
import { formatCount, formatMoney, formatTime } from "./format.js";

/** @returns {Promise<import("./dom.js").View>} */
export async function salesView() {
  const list = el("section");

  async function refresh() {
    const sales = await fetchSales();
    update(list, salesTable(sales));
  }

  await refresh();
  return { title: "Sales", nodes: [el("h1", {}, "Sales"), list], refresh };
}

/** @param {import("./api.js").Sale[]} sales */
function salesTable(sales) {
  const columns = [
    { heading: "Sale" },
    { heading: "State" },
    { heading: "Starts", wideOnly: true },
    { heading: "Ends", wideOnly: true },
    { heading: "Confirmed", numeric: true },
    { heading: "Takings", numeric: true },
  ];
  const rows = sales.map((sale) => [
    link(sale.title, "sales", sale.slug),
    badge(sale.state),
    formatTime(sale.starts_at),
    formatTime(sale.ends_at),
    formatCount(sale.totals.confirmed),
    formatMoney(sale.totals.takings_minor, sale),
  ]);
  return table(columns, rows, "There are no sales yet. Create one with: doorbuster sale create FILE");
}
