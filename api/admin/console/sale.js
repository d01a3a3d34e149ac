// The view of one sale.

import { ordersPlot, refusalsTable } from "./activity.js";
import { call, fetchSale, path } from "./api.js";
import { askToBlock, blockedList, unblock } from "./buyers.js";
import { askToCancelMany } from "./cancellations.js";
import { action, el, figures, link, muted, row, section, update } from "./dom.js";
import { formatCount, formatMoney, formatTime } from "./format.js";
import { lineSection } from "./line.js";
import { historyTable } from "./log.js";
import { saleActions } from "./sale-actions.js";
import { stateBadges } from "./sales.js";
import { stockActions } from "./stock-actions.js";
import { isGateKnown, itemsTable, poolsTable } from "./stock.js";

/** @import { Sale, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

const REFRESHES_PER_LOG_FETCH = 5;
const CHANGES_SHOWN = 10;
const STALLED_SECONDS = 10;

/**
 * @param {string} slug
 * @param {boolean} isOperator
 * @returns {Promise<View>}
 */
export async function saleView(slug, isOperator) {
  const panes = {
    heading: el("div", { className: "stack" }),
    alarm: el("div", { id: "alarm", role: "alert" }),
    totals: el("div"),
    line: el("div", { id: "line" }),
    plot: el("div"),
    refusals: el("div"),
    addItem: el("span"),
    items: el("div"),
    pools: el("div", { id: "pools" }),
    blocked: el("section", { id: "blocked" }),
    log: el("div", { id: "log" }),
  };
  const filter = el("input", { type: "search", placeholder: "Filter by SKU or name", ariaLabel: "Filter items" });
  /** @type {Sale} */
  let sale;
  let refreshes = 0;

  /**
   * @param {string} name
   * @param {string} text
   */
  function whileLive(name, text) {
    return mayChange() ? action(name, text) : "";
  }

  function mayChange() {
    return isOperator && sale.state !== "closed";
  }

  function showItems() {
    update(panes.items, ...itemsTable(sale, filter.value.trim().toLowerCase(), mayChange()));
  }

  async function loadFigures() {
    /** @type {[Sale, Schemas["Activity"]]} */
    const [fresh, activity] = await Promise.all([fetchSale(slug), call(path("sales", slug, "activity"))]);
    sale = fresh;
    update(panes.heading, ...saleHeading(sale, isOperator));
    update(panes.alarm, ...alarms(sale));
    update(panes.totals, saleFigures(sale));
    const line = lineSection(sale, mayChange());
    update(panes.line, ...(line ? [line] : []));
    update(panes.plot, ...ordersPlot(activity));
    update(panes.refusals, refusalsTable(activity));
    update(panes.addItem, whileLive("addItem", "Add item"));
    showItems();
    const poolsHeading = row(el("h2", {}, "Pools"), whileLive("addPool", "Add pool"));
    update(panes.pools, el("section", {}, poolsHeading, poolsTable(sale, mayChange())));
  }

  async function loadLists() {
    /** @type {[Schemas["Log"], Schemas["Blocked"]]} */
    const [{ log }, { buyers }] = await Promise.all([
      call(path("sales", slug, "log")),
      call(path("sales", slug, "blocked")),
    ]);
    update(panes.log, historyTable(log.slice(0, CHANGES_SHOWN), sale));
    const heading = row(el("h2", {}, "Blocked buyers"), whileLive("block", "Block a buyer"));
    update(panes.blocked, heading, blockedList(buyers, mayChange()));
  }

  async function refresh(afterAction = false) {
    await loadFigures();
    if (afterAction || refreshes % REFRESHES_PER_LOG_FETCH === 0) await loadLists();
    refreshes++;
  }

  filter.oninput = showItems;
  await refresh();
  return {
    title: slug,
    nodes: [
      panes.heading,
      panes.alarm,
      panes.totals,
      panes.line,
      el(
        "div",
        { className: "split" },
        section("Orders per second", panes.plot),
        section("Refused orders", panes.refusals),
      ),
      el("section", { id: "items" }, row(el("h2", {}, "Stock"), filter, panes.addItem), panes.items),
      panes.pools,
      panes.blocked,
      el("section", {}, row(el("h2", {}, "Changes"), link("All changes", "sales", slug, "log")), panes.log),
    ],
    refresh,
    actions: {
      ...saleActions(() => sale),
      ...stockActions(() => sale),
      cancelMany: () => askToCancelMany(sale),
      block: () => askToBlock(slug, ""),
      unblock: (buyer) => unblock(slug, buyer),
    },
  };
}

/**
 * @param {Sale} sale
 * @param {boolean} isOperator
 */
function saleHeading(sale, isOperator) {
  const title = el("h1", {}, el("bdi", {}, sale.title), " ", stateBadges(sale));
  const exports = ["orders", "lines", "payments"].map((kind) => {
    return el("a", { href: path("sales", sale.slug, `${kind}.csv`) }, `Export ${kind}`);
  });
  const early = sale.early_starts_at ? ` · early access from ${formatTime(sale.early_starts_at)}` : "";
  const subtitle = muted(`${sale.slug} · ${formatTime(sale.starts_at)} to ${formatTime(sale.ends_at)}${early}`);
  const links = row(title, ...exports, link("Audit", "sales", sale.slug, "audit"));
  return [el("div", {}, links, subtitle), el("div", { className: "buttons" }, ...(isOperator ? buttonsFor(sale) : []))];
}

/** @param {Sale} sale */
function buttonsFor(sale) {
  const copy = Object.assign(link("Copy", "sales", sale.slug, "copy"), { className: "button" });
  const always = [copy, action("cancelMany", "Cancel orders")];
  const remove = action("delete", "Delete", "", "danger");
  if (sale.state === "closed") return [...always, remove];

  const pause = sale.paused
    ? action("resume", "Resume sale", "", "primary")
    : action("pause", "Pause sale", "", "primary");
  const end = sale.state === "ended" ? "" : action("end", "End sale", "", "danger");
  return [pause, action("edit", "Edit"), ...always, end, remove];
}

/** @param {Sale} sale */
function alarms(sale) {
  const texts = [];
  if (sale.gate === "unreachable") texts.push("Redis is unreachable, so this sale cannot accept orders.");
  if (sale.gate === "rebuilding") {
    texts.push("This sale cannot accept orders until a worker has rebuilt its data in Redis.");
  }
  if (sale.oldest_queued_seconds > STALLED_SECONDS)
    texts.push("Accepted orders are not being recorded. Open the Doctor page to find the cause.");
  return texts.map((text) => el("p", { className: "alarm" }, text));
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
    backlogFigure(sale),
    {
      name: "Takings",
      value: formatMoney(totals.takings_minor, sale),
      remark: [
        `${formatMoney(totals.discount_minor, sale)} in discounts`,
        `${formatMoney(totals.partial_minor, sale)} more in partial payments`,
      ].join(", "),
    },
    {
      name: "Refunds due",
      value: link(formatMoney(totals.refund_due_minor, sale), "sales", sale.slug, "refunds"),
      remark: `${formatMoney(totals.refunded_minor, sale)} refunded`,
    },
  ]);
}

/** @param {Sale} sale */
function backlogFigure(sale) {
  if (!isGateKnown(sale)) return { name: "Backlog", value: "unknown" };
  const remark = sale.queued
    ? `the oldest order has waited ${sale.oldest_queued_seconds.toFixed(1)} s`
    : "no orders are queued";
  return { name: "Backlog", value: formatCount(sale.queued), remark };
}
