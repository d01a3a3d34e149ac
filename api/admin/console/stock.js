// The tables of a sale's items and pools.

import { action, badge, el, muted, table } from "./dom.js";
import { formatCount, formatMoney } from "./format.js";

/** @import { Item, Sale, Schemas } from "./api.js" */
/** @import { Child, Column } from "./dom.js" */

const MAX_ITEMS_SHOWN = 100; // The user can find further items with the filter.

/**
 * @param {Sale} sale
 * @param {string} filter The search text, in lower case.
 * @param {boolean} withButtons
 */
export function itemsTable(sale, filter, withButtons) {
  /** @type {Column[]} */
  const columns = [
    { heading: "SKU" },
    { heading: "Name" },
    { heading: "Price", numeric: true },
    { heading: "Stock", numeric: true },
    { heading: "Available", numeric: true },
    { heading: "Unpaid", numeric: true },
    { heading: "Confirmed", numeric: true },
  ];
  if (sale.waiting_list) columns.push({ heading: "Waiting", numeric: true });
  if (sale.pools) columns.push({ heading: "Pools" });
  if (withButtons) columns.push({ heading: "Actions" });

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
    item.name,
    formatMoney(item.price_minor, sale),
    formatCount(item.stock),
    availableCell(item, sale),
    formatCount(item.unpaid),
    formatCount(item.confirmed),
  ];
  if (sale.waiting_list) cells.push(formatCount(item.waiting));
  if (sale.pools) cells.push(item.pools?.join(", ") ?? "");
  if (withButtons) cells.push(itemButtons(item));
  return cells;
}

/** @param {Item} item */
function itemButtons({ sku, paused }) {
  const pause = paused ? action("resume", "Resume", sku) : action("pause", "Pause", sku);
  const buttons = [action("restock", "Restock", sku), action("editItem", "Edit", sku), pause];
  return el("span", { className: "buttons" }, ...buttons, action("removeItem", "Remove", sku));
}

/** @param {Schemas["Pool"]} pool */
function poolButtons({ name }) {
  const buttons = [action("restockPool", "Restock", name), action("removePool", "Remove", name)];
  return el("span", { className: "buttons" }, ...buttons);
}

/**
 * Reports whether the server could read the sale's gate. Without the gate, the available units and the backlog are
 * unknown, because only the gate knows about the orders that are still queued.
 * @param {Sale} sale
 */
export function isGateKnown(sale) {
  return sale.gate === "ready" || sale.gate === "closed";
}

/**
 * @param {{available: number}} stock
 * @param {Sale} sale
 */
function availableCell({ available }, sale) {
  return isGateKnown(sale) ? el("b", {}, formatCount(available)) : muted("unknown");
}

/**
 * @param {Sale} sale
 * @param {boolean} withButtons
 */
export function poolsTable(sale, withButtons) {
  /** @type {Column[]} */
  const columns = [
    { heading: "Pool" },
    { heading: "Stock", numeric: true },
    { heading: "Available", numeric: true },
    { heading: "Unpaid", numeric: true },
    { heading: "Confirmed", numeric: true },
  ];
  if (withButtons) columns.push({ heading: "Actions" });

  const rows = (sale.pools ?? []).map((pool) => {
    const cells = [
      el("bdi", {}, pool.name),
      formatCount(pool.stock),
      availableCell(pool, sale),
      formatCount(pool.unpaid),
      formatCount(pool.confirmed),
    ];
    if (withButtons) cells.push(poolButtons(pool));
    return cells;
  });
  return table(
    columns,
    rows,
    "This sale has no pools. A pool is stock that several items share, such as the seats in a hall.",
  );
}
