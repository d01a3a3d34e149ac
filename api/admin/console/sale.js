// @ts-check
// The operator's view of one sale.

import { call, path } from "./api.js";
import { badge, clearTrouble, el, figures, historyTable, muted, section, showTrouble, table, update } from "./dom.js";
import { formatCode, formatCount, formatMoney, formatTime } from "./format.js";
import { lineSection } from "./line.js";
import { restock } from "./restock.js";
import { itemsTable, poolsTable } from "./stock.js";

/** @typedef {import("./api.js").Activity} Activity */
/** @typedef {import("./api.js").Sale} Sale */
/** @typedef {import("./api.js").Step} Step */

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
    line: el("div", { id: "line" }),
    plot: el("div"),
    refusals: el("div"),
    pools: el("div", { id: "pools" }),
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
    update(panes.line, lineSection(sale));
    update(panes.plot, ...ordersPlot(activity));
    update(panes.refusals, refusalsTable(activity));
    update(panes.pools, sale.pools ? section("Pools", poolsTable(sale.pools, mayChange())) : "");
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
  panes.pools.onclick = handleClick;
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
      panes.line,
      el("div", { className: "split" }, plotSection, refusalsSection),
      panes.pools,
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
  if (button.name.startsWith("restock")) {
    await restock(slug, button.name === "restock-pool" ? "pools" : "items", button.value);
    return;
  }
  const sku = button.value; // empty for the whole sale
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
  const exports = ["orders", "lines", "payments"].map((kind) => {
    return el("a", { href: path("sales", sale.slug, `${kind}.csv`) }, `Export ${kind}`);
  });
  const row = el("div", { className: "row" }, title, ...exports);
  if (withButton) {
    const label = sale.paused ? "Resume sale" : "Pause sale";
    row.append(el("button", { name: "pause", className: "primary" }, label));
  }
  const early = sale.early_starts_at ? ` · members from ${formatTime(sale.early_starts_at)}` : "";
  const subtitle = muted(`${sale.slug} · ${formatTime(sale.starts_at)} to ${formatTime(sale.ends_at)}${early}`);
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
