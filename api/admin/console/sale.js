// The view of one sale.

import { ordersChart, refusalsTable } from "./activity.js";
import { apiPath, callApi, fetchSale } from "./api.js";
import { askWhomToBlock, blockedList, fetchBlocked, unblock } from "./buyers.js";
import { askToCancelMany } from "./cancellations.js";
import { historyTable } from "./change-log.js";
import { actionButton, buttonLink, el, link, muted, row, section, statCards, updateChildren } from "./dom.js";
import { LABELS, formatCount, formatMoney, formatTime } from "./format.js";
import { missingShopWarning } from "./publish.js";
import { saleActions } from "./sale-actions.js";
import { stateBadges } from "./sale-list.js";
import { formatSetting } from "./settings-fields.js";
import { stockActions } from "./stock-actions.js";
import { isGateKnown, itemsTable, poolsTable } from "./stock-tables.js";
import { waitlistSection } from "./waitlist.js";
import { askToSkipEvent, webhookAlarm } from "./webhook.js";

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
    waitlist: el("div", { id: "waitlist" }),
    plot: el("div"),
    refusals: el("div"),
    addItem: el("span"),
    items: el("div"),
    pools: el("div", { id: "pools" }),
    settings: el("div", { id: "settings" }),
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
  function buttonIfEditable(name, text) {
    return mayChange() ? actionButton(name, text) : "";
  }

  function mayChange() {
    return isOperator && sale.state !== "closed";
  }

  function showItems() {
    updateChildren(panes.items, ...itemsTable(sale, filter.value.trim().toLowerCase(), mayChange()));
  }

  async function loadStats() {
    /** @type {[Sale, Schemas["Activity"]]} */
    const [fresh, activity] = await Promise.all([fetchSale(slug), callApi(apiPath("sales", slug, "activity"))]);
    sale = fresh;
    updateChildren(panes.heading, ...saleHeading(sale, isOperator));
    updateChildren(panes.alarm, ...alarms(sale), webhookAlarm(sale, isOperator));
    updateChildren(panes.totals, saleStats(sale));
    const waitlist = waitlistSection(sale, mayChange());
    updateChildren(panes.waitlist, ...(waitlist ? [waitlist] : []));
    updateChildren(panes.settings, settingsSection(sale));
    updateChildren(panes.plot, ...ordersChart(activity));
    updateChildren(panes.refusals, refusalsTable(activity));
    updateChildren(panes.addItem, buttonIfEditable("addItem", "Add item"));
    showItems();
    const poolsHeading = row(el("h2", {}, "Pools"), buttonIfEditable("addPool", "Add pool"));
    updateChildren(panes.pools, el("section", {}, poolsHeading, poolsTable(sale, mayChange())));
  }

  async function loadLists() {
    /** @type {[Schemas["Log"], string[]]} */
    const [{ log }, buyers] = await Promise.all([callApi(apiPath("sales", slug, "log")), fetchBlocked(slug)]);
    updateChildren(panes.log, historyTable(log.slice(0, CHANGES_SHOWN), sale));
    const heading = row(el("h2", {}, "Blocked buyers"), buttonIfEditable("block", "Block buyers"));
    updateChildren(panes.blocked, heading, blockedList(buyers, mayChange()));
  }

  async function refresh(afterAction = false) {
    await loadStats();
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
      panes.waitlist,
      el(
        "div",
        { className: "split" },
        section("Orders per second", panes.plot),
        section("Refused orders", panes.refusals),
      ),
      el("section", { id: "items" }, row(el("h2", {}, "Stock"), filter, panes.addItem), panes.items),
      panes.pools,
      panes.settings,
      panes.blocked,
      el("section", {}, row(el("h2", {}, "Changes"), link("All changes", "sales", slug, "log")), panes.log),
    ],
    refresh,
    actions: {
      ...saleActions(() => sale),
      ...stockActions(() => sale),
      cancelMany: () => askToCancelMany(sale),
      skipEvent: (id) => askToSkipEvent(slug, id),
      block: () => askWhomToBlock(slug),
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
  const exports = ["orders", "lines", "payments", "shipments"].map((kind) => {
    return el("a", { href: apiPath("sales", sale.slug, `${kind}.csv`) }, `Export ${kind}`);
  });
  const early = sale.early_starts_at ? ` · early access from ${formatTime(sale.early_starts_at)}` : "";
  const subtitle = muted(`${sale.slug} · ${formatTime(sale.starts_at)} to ${formatTime(sale.ends_at)}${early}`);
  const pages = [
    link("Orders", "sales", sale.slug, "orders"),
    link("Refunds due", "sales", sale.slug, "refunds"),
    link("Publish on your site", "sales", sale.slug, "publish"),
    link("Audit", "sales", sale.slug, "audit"),
  ];
  return [
    el("div", {}, title, subtitle, shopPageLink(sale)),
    el("nav", { className: "links", ariaLabel: "This sale" }, ...pages, ...exports),
    isOperator ? el("div", { className: "buttons" }, ...buttonsFor(sale)) : "",
  ];
}

/** @param {Sale} sale */
function shopPageLink({ shop, shop_page: page }) {
  if (page) return el("p", {}, "Page in the shop: ", el("a", { href: page, target: "_blank" }, page));
  return shop ? missingShopWarning() : "";
}

/** @param {Sale} sale */
function buttonsFor(sale) {
  const always = [buttonLink("Copy", "sales", sale.slug, "copy"), actionButton("cancelMany", "Cancel orders")];
  const remove = actionButton("delete", "Delete", "", "danger");
  if (sale.state === "closed") return [...always, actionButton("erase", "Erase buyers", "", "danger"), remove];

  const pause = sale.paused
    ? actionButton("resume", "Resume sale", "", "primary")
    : actionButton("pause", "Pause sale", "", "primary");
  if (sale.state === "ended") return [sale.paused ? pause : "", actionButton("edit", "Edit"), ...always, remove];
  return [pause, actionButton("edit", "Edit"), ...always, actionButton("end", "End sale", "", "danger"), remove];
}

/** @param {Sale} sale */
function settingsSection(sale) {
  const names = /** @type {const} */ ([
    "slug",
    "currency",
    "starts_at",
    "ends_at",
    "draw_at",
    "early_starts_at",
    "early_scope",
    "limit_per_buyer",
    "max_lines",
    "payment_window_seconds",
    "payment_grace_seconds",
    "waiting_list",
    "show_stock",
    "hidden",
    "buyer_metadata",
    "paused",
    "listed",
    "shop",
    "limits",
    "image_url",
    "metadata",
    "description",
  ]);
  const rows = names.map((name) => {
    return el("div", {}, el("dt", {}, LABELS[name]), el("dd", {}, formatSetting(name, sale[name], sale)));
  });
  return section("Settings", el("dl", { className: "settings" }, ...rows));
}

/** @param {Sale} sale */
function alarms(sale) {
  const texts = [];
  if (sale.gate === "unreachable") texts.push("Redis is unreachable, so this sale cannot accept orders.");
  if (sale.gate === "rebuilding") {
    texts.push("This sale cannot accept orders until a worker has rebuilt the sale's data in Redis.");
  }
  if (sale.oldest_queued_seconds > STALLED_SECONDS) {
    texts.push("Accepted orders are not being recorded in the database. Open the Doctor page to find the cause.");
  }
  return texts.map((text) => el("p", { className: "alarm" }, text));
}

/** @param {Sale} sale */
function saleStats(sale) {
  const { totals } = sale;
  /** @param {"confirmed" | "unpaid" | "expired" | "cancelled" | "failed"} status */
  const count = (status, suffix = "") =>
    link(formatCount(totals[status]) + suffix, "sales", sale.slug, "orders", status);
  const ended = [
    count("expired", " expired"),
    ", ",
    count("cancelled", " cancelled"),
    ", ",
    count("failed", " failed"),
  ];
  return statCards([
    {
      name: "Confirmed orders",
      value: count("confirmed"),
      remark: `worth ${formatMoney(totals.confirmed_minor, sale)}`,
    },
    { name: "Unpaid orders", value: count("unpaid"), remark: el("span", {}, ...ended) },
    backlogStat(sale),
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
function backlogStat(sale) {
  if (!isGateKnown(sale)) return { name: "Backlog", value: "unknown" };
  const remark = sale.queued
    ? `the oldest order has waited ${sale.oldest_queued_seconds.toFixed(1)} s`
    : "no orders are queued";
  return { name: "Backlog", value: formatCount(sale.queued), remark };
}
