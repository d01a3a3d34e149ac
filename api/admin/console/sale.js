// @ts-check
// The operator's view of one sale.

import { call, path } from "./api.js";
import { badge, clearTrouble, el, figures, historyTable, muted, section, showTrouble, table, update } from "./dom.js";
import { formatCode, formatCount, formatMoney, formatTime } from "./format.js";
import { restock } from "./restock.js";

/** @typedef {import("./api.js").Activity} Activity */
/** @typedef {import("./api.js").Item} Item */
/** @typedef {import("./api.js").Sale} Sale */
/** @typedef {import("./api.js").Step} Step */

const MAX_ITEMS_SHOWN = 100; // the filter finds the others
const REFRESHES_PER_LOG_FETCH = 5;

/**
 * @param {string} slug
 * @param {boolean} isOperator
 * @returns {Promise<import("./dom.js").View>}
 */
export async function saleView(slug, isOperator) {
  const panes = {
    heading: el("div"),
    totals: el("div"),
    plot: el("div"),
    refusals: el("div"),
    items: el("div"),
    log: el("div"),
  };
  const filter = el("input", { type: "search", placeholder: "Filter by SKU or name", ariaLabel: "Filter items" });
  /** @type {Sale} */
  let sale;
  let refreshes = 0;

  function mayChange() {
    return isOperator && sale.state !== "closed";
  }

  function showItems() {
    update(panes.items, ...itemsTable(sale, filter.value.toLowerCase(), mayChange()));
  }

  /** @param {{withLog: boolean}} options */
  async function load({ withLog }) {
    /** @type {[Sale, Activity, {log: Step[]} | null]} */
    const [freshSale, activity, changes] = await Promise.all([
      call(path("sales", slug)),
      call(path("sales", slug, "activity")),
      withLog ? call(path("sales", slug, "log")) : null,
    ]);
    sale = freshSale;
    update(panes.heading, ...saleHeading(sale, mayChange()));
    update(panes.totals, saleFigures(sale));
    update(panes.plot, ...ordersPlot(activity));
    update(panes.refusals, refusalsTable(activity));
    showItems();
    if (changes) update(panes.log, historyTable(changes.log, "Nothing yet."));
  }

  async function refresh() {
    const withLog = refreshes % REFRESHES_PER_LOG_FETCH === 0;
    refreshes++;
    await load({ withLog });
  }

  /** @param {MouseEvent} event */
  async function handleClick(event) {
    if (!(event.target instanceof HTMLButtonElement)) return;
    // The second click of a double one would meet the opposite button, and undo the first.
    if (event.detail > 1) return;
    try {
      await runButton(slug, event.target);
      clearTrouble();
      await load({ withLog: true });
    } catch (error) {
      showTrouble(/** @type {Error} */ (error).message);
    }
  }

  panes.heading.onclick = handleClick;
  panes.items.onclick = handleClick;
  filter.oninput = showItems;
  await refresh();

  const plotSection = section("Orders a second", panes.plot);
  const refusalsSection = section("Refusals", panes.refusals);
  const stockHeading = el("div", { className: "row" }, el("h2", {}, "Stock"), filter);
  return {
    title: slug,
    nodes: [
      panes.heading,
      panes.totals,
      el("div", { className: "split" }, plotSection, refusalsSection),
      el("section", { id: "items" }, stockHeading, panes.items),
      section("Changes", panes.log),
    ],
    refresh,
  };
}

/**
 * Does what the button's name, value and text say. Buttons have no handlers of their own, since a refresh may keep
 * a button and change only its text.
 * @param {string} slug
 * @param {HTMLButtonElement} button
 */
async function runButton(slug, button) {
  const sku = button.value; // empty for the whole sale
  if (button.name === "restock") {
    await restock(slug, sku);
    return;
  }
  const url = sku ? path("sales", slug, "items", sku) : path("sales", slug);
  const paused = button.textContent?.startsWith("Pause");
  await call(url, "PATCH", { paused });
}

/**
 * @param {Sale} sale
 * @param {boolean} withButton
 */
function saleHeading(sale, withButton) {
  const title = el("h1", {}, el("bdi", {}, sale.title), " ", badge(sale.state));
  const ordersExport = el("a", { href: path("sales", sale.slug, "orders.csv") }, "Export orders");
  const paymentsExport = el("a", { href: path("sales", sale.slug, "payments.csv") }, "Export payments");
  const row = el("div", { className: "row" }, title, ordersExport, paymentsExport);
  if (withButton) {
    const label = sale.paused ? "Resume sale" : "Pause sale";
    row.append(el("button", { name: "pause", className: "primary" }, label));
  }
  const subtitle = muted(`${sale.slug} · ${formatTime(sale.starts_at)} to ${formatTime(sale.ends_at)}`);
  return [row, subtitle];
}

/** @param {Sale} sale */
function saleFigures(sale) {
  const { totals } = sale;
  const endedCounts = [
    `${formatCount(totals.expired)} expired`,
    `${formatCount(totals.cancelled)} cancelled`,
    `${formatCount(totals.failed)} failed`,
  ];
  return figures([
    {
      name: "Confirmed orders",
      value: formatCount(totals.confirmed),
      remark: `worth ${formatMoney(totals.confirmed_minor, sale)}`,
    },
    {
      name: "Unpaid orders",
      value: formatCount(totals.unpaid),
      remark: endedCounts.join(", "),
    },
    {
      name: "Backlog",
      value: formatCount(sale.queued),
      remark: sale.queued ? `the oldest for ${sale.oldest_queued_seconds.toFixed(1)} s` : "nothing is queued",
    },
    {
      name: "Takings",
      value: formatMoney(totals.takings_minor, sale),
      remark: [
        `${formatMoney(totals.discount_minor, sale)} in discounts`,
        `${formatMoney(totals.partial_minor, sale)} more paid in part`,
      ].join(", "),
    },
    {
      name: "Refunds due",
      value: formatMoney(totals.refund_due_minor, sale),
      remark: `${formatMoney(totals.refunded_minor, sale)} refunded`,
    },
  ]);
}

/** @param {Activity} activity */
function ordersPlot({ from, orders }) {
  /** @param {number} second */
  function timeOf(second) {
    return new Date(Date.parse(from) + 1000 * second).toLocaleTimeString();
  }

  const peak = Math.max(...orders);
  const total = orders.reduce((sum, count) => sum + count);
  const summary = `${formatCount(total)} orders, at most ${formatCount(peak)} a second`;

  const bars = orders.map((count, second) => {
    const bar = el("div", { title: `${timeOf(second)}: ${formatCount(count)}` });
    bar.style.height = count ? `max(2px, ${(100 * count) / peak}%)` : "0";
    return bar;
  });
  const plot = el("div", { className: "plot", role: "img", ariaLabel: summary }, ...bars);
  const axis = el("div", { className: "row" }, muted(timeOf(0)), muted(timeOf(orders.length - 1)));
  return [muted(summary), plot, axis];
}

/** @param {Activity} activity */
function refusalsTable(activity) {
  const refusals = Object.entries(activity.refusals).map(([code, count]) => ({ code, count }));
  refusals.sort((a, b) => b.count - a.count);
  const columns = [{ heading: "Cause" }, { heading: "Orders", numeric: true }];
  const rows = refusals.map(({ code, count }) => [formatCode(code), formatCount(count)]);
  return table(columns, rows, "None.");
}

/**
 * @param {Sale} sale
 * @param {string} filter In lower case.
 * @param {boolean} withButtons
 */
function itemsTable(sale, filter, withButtons) {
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
