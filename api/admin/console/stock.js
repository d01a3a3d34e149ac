// @ts-check
// The tables of a sale's items and pools.

import { badge, el, muted, table } from "./dom.js";
import { formatCount, formatMoney } from "./format.js";

/** @typedef {import("./api.js").Item} Item */
/** @typedef {import("./api.js").Sale} Sale */

const MAX_ITEMS_SHOWN = 100; // the filter finds the others

/**
 * @param {Sale} sale
 * @param {string} filter In lower case.
 * @param {boolean} withButtons
 */
export function itemsTable(sale, filter, withButtons) {
  /** @type {import("./dom.js").Column[]} */
  const columns = [
    { heading: "SKU" },
    { heading: "Name", wideOnly: true },
    { heading: "Price", numeric: true, wideOnly: true },
    { heading: "Stock", numeric: true, wideOnly: true },
    { heading: "Available", numeric: true },
    { heading: "Unpaid", numeric: true, wideOnly: true },
    { heading: "Confirmed", numeric: true, wideOnly: true },
  ];
  if (sale.waiting_list) columns.push({ heading: "Waiting", numeric: true });
  if (sale.pools) columns.push({ heading: "Pools", wideOnly: true });
  if (withButtons) columns.push({ heading: "Actions", numeric: true });

  const matching = sale.items.filter((item) => `${item.sku}\n${item.name}`.toLowerCase().includes(filter));
  const shown = matching.slice(0, MAX_ITEMS_SHOWN);
  const rows = shown.map((item) => itemRow(item, sale, withButtons));

  /** @type {import("./dom.js").Child} */
  let notice = "";
  if (matching.length > MAX_ITEMS_SHOWN) {
    const total = formatCount(matching.length);
    notice = muted(`The first ${MAX_ITEMS_SHOWN} of ${total} items; filter to find the others.`, "p");
  }
  return [table(columns, rows, "No item matches."), notice];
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
    el("b", {}, formatCount(item.available)),
    formatCount(item.unpaid),
    formatCount(item.confirmed),
  ];
  if (sale.waiting_list) cells.push(formatCount(item.waiting));
  if (sale.pools) cells.push(item.pools?.join(", ") ?? "");
  if (withButtons) cells.push(itemButtons(item));
  return cells;
}

/** @param {Item} item */
function itemButtons(item) {
  const pauseLabel = item.paused ? "Resume" : "Pause";
  const restockButton = el("button", { name: "restock", value: item.sku, title: item.sku }, "Restock");
  const pauseButton = el("button", { name: "pause", value: item.sku, title: item.sku }, pauseLabel);
  return el("span", {}, restockButton, pauseButton);
}

/**
 * @param {import("./api.js").Pool[]} pools
 * @param {boolean} withButtons
 */
export function poolsTable(pools, withButtons) {
  /** @type {import("./dom.js").Column[]} */
  const columns = [
    { heading: "Pool" },
    { heading: "Stock", numeric: true },
    { heading: "Available", numeric: true },
    { heading: "Unpaid", numeric: true, wideOnly: true },
    { heading: "Confirmed", numeric: true, wideOnly: true },
  ];
  if (withButtons) columns.push({ heading: "Actions", numeric: true });

  const rows = pools.map((pool) => {
    const cells = [
      el("bdi", {}, pool.name),
      formatCount(pool.stock),
      el("b", {}, formatCount(pool.available)),
      formatCount(pool.unpaid),
      formatCount(pool.confirmed),
    ];
    if (withButtons) cells.push(el("button", { name: "restock-pool", value: pool.name, title: pool.name }, "Restock"));
    return cells;
  });
  return table(columns, rows, "");
}
