// The tables that show a sale's items and pools. A pool is a stock that several items share.

import { actionButton, badge, el, link, muted, numeric, table } from "./dom.js";
import { formatCount, formatMoney } from "./format.js";

/** @import { Item, Sale, Schemas } from "./api.js" */
/** @import { Child } from "./dom.js" */

const MAX_ITEMS_SHOWN = 100; // The user can find further items with the filter.
const STOCK_COLUMNS = ["Stock", "Available", "Unpaid", "Confirmed"].map(numeric);

/**
 * @param {Sale} sale
 * @param {string} filter The search text, in lower case.
 * @param {boolean} withButtons
 */
export function itemsTable(sale, filter, withButtons) {
  const columns = ["SKU", "Name", numeric("Price"), ...STOCK_COLUMNS];
  if (sale.waiting_list) columns.push(numeric("Waiting"));
  if (sale.pools) columns.push("Pools");
  if (withButtons) columns.push("Actions");

  const matching = (sale.items ?? []).filter((item) => `${item.sku}\n${item.name}`.toLowerCase().includes(filter));
  const shown = matching.slice(0, MAX_ITEMS_SHOWN);
  const rows = shown.map((item) => itemRow(item, sale, withButtons));

  /** @type {Child} */
  let notice = "";
  if (matching.length > MAX_ITEMS_SHOWN) {
    const total = formatCount(matching.length);
    notice = muted(`Showing the first ${MAX_ITEMS_SHOWN} of ${total} items. Use the filter to find other items.`, "p");
  }
  return [table(columns, rows, "No item matches the filter."), notice];
}

/**
 * @param {Item} item
 * @param {Sale} sale
 * @param {boolean} withButtons
 */
function itemRow(item, sale, withButtons) {
  const pausedBadge = item.paused ? badge("paused") : "";
  const cells = [
    el("span", {}, el("bdi", {}, item.sku), " ", pausedBadge),
    el("span", {}, item.name, item.limit_per_buyer ? muted(` (limit ${formatCount(item.limit_per_buyer)})`) : ""),
    formatMoney(item.price_minor, sale),
    ...stockCells(item, sale),
  ];
  if (sale.waiting_list) cells.push(countCell(item, "waiting", sale));
  if (sale.pools) cells.push(item.pools?.join(", ") ?? "");
  if (withButtons) cells.push(itemButtons(item));
  return cells;
}

/** @param {Item} item */
function itemButtons({ sku, paused }) {
  const pause = paused ? actionButton("resume", "Resume", sku) : actionButton("pause", "Pause", sku);
  const stock = [actionButton("restock", "Restock", sku), actionButton("setStock", "Set stock", sku)];
  const others = [actionButton("editItem", "Edit", sku), pause, actionButton("removeItem", "Remove", sku)];
  return el("span", { className: "buttons" }, ...stock, ...others);
}

/** @param {Schemas["Pool"]} pool */
function poolButtons({ name }) {
  const stock = [actionButton("restockPool", "Restock", name), actionButton("setPoolStock", "Set stock", name)];
  return el("span", { className: "buttons" }, ...stock, actionButton("removePool", "Remove", name));
}

/**
 * Reports whether the server could read the sale's gate. Without the gate's data, the console cannot show the number of
 * available units or the number of queued orders. (A queued order is accepted, but not yet recorded in the ledger.)
 * @param {Sale} sale
 */
export function isGateKnown(sale) {
  return sale.gate === "ready" || sale.gate === "closed";
}

/**
 * Returns the table cells for STOCK_COLUMNS.
 * @param {Item | Schemas["Pool"]} counts
 * @param {Sale} sale
 */
function stockCells(counts, sale) {
  const { stock, shortfall, available } = counts;
  const missing = shortfall ? badge("fail", `${formatCount(shortfall)} short`) : "";
  return [
    el("span", {}, formatCount(stock - shortfall), missing && " ", missing),
    isGateKnown(sale) ? el("b", {}, formatCount(available)) : muted("unknown"),
    countCell(counts, "unpaid", sale),
    countCell(counts, "confirmed", sale),
  ];
}

/**
 * Returns a count. For an item, the count is a link to the orders.
 * @param {Item | Schemas["Pool"]} counts
 * @param {"waiting" | "unpaid" | "confirmed"} status
 * @param {Sale} sale
 */
function countCell(counts, status, sale) {
  const count = Number(Reflect.get(counts, status));
  if (!("sku" in counts) || count === 0) return formatCount(count);
  return link(formatCount(count), "sales", sale.slug, "orders", status, counts.sku);
}

/**
 * @param {Sale} sale
 * @param {boolean} withButtons
 */
export function poolsTable(sale, withButtons) {
  const columns = ["Pool", ...STOCK_COLUMNS];
  if (withButtons) columns.push("Actions");

  const rows = (sale.pools ?? []).map((pool) => {
    const cells = [el("bdi", {}, pool.name), ...stockCells(pool, sale)];
    if (withButtons) cells.push(poolButtons(pool));
    return cells;
  });
  return table(
    columns,
    rows,
    "This sale has no pools. A pool is stock that several items share, such as the seats in a hall.",
  );
}
