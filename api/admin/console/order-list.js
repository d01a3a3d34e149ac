// The paged list of a sale's orders, with filters for the status and the item.

import { apiPath, callApi, fetchSale } from "./api.js";
import { askToBlock } from "./buyers.js";
import { actionButton, badge, el, link, muted, navigate, numeric, row, table, updateChildren } from "./dom.js";
import { formatCount, formatLines, formatMoney, formatTime } from "./format.js";
import { askToCancelOrder, mayCancel } from "./order-cancel.js";

/** @import { Order, Sale, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

const PAGE_SIZE = 50;
const MAX_REQUESTS = 5;
const STATUSES = /** @type {const} */ (["waiting", "unpaid", "confirmed", "expired", "cancelled", "failed"]);

/**
 * Reads one page. The server examines a limited number of orders for each request, so a page for a rare item may need
 * several requests. After a few requests, the page ends early, and the user decides whether to go on.
 * @param {string} slug
 * @param {{status: string, sku: string, after: string}} filter
 */
async function fetchPage(slug, filter) {
  /** @type {Order[]} */
  const orders = [];
  /** @type {Map<string, string>} The text of the badge for each blocked buyer. */
  const blocks = new Map();
  let next = filter.after;
  let requests = 0;
  do {
    const query = new URLSearchParams({ ...filter, after: next, limit: String(PAGE_SIZE - orders.length) });
    /** @type {Schemas["OrdersWithBlocks"]} */
    const page = await callApi(`${apiPath("sales", slug, "orders")}?${query}`);
    orders.push(...page.orders);
    for (const buyer of page.buyers_blocked ?? []) blocks.set(buyer, "blocked");
    for (const buyer of page.buyers_blocked_everywhere ?? []) blocks.set(buyer, "blocked in all sales");
    next = page.next ?? "";
    requests++;
  } while (next && orders.length < PAGE_SIZE && requests < MAX_REQUESTS);
  return { orders, blocks, next, isCostly: requests > 1 };
}

/**
 * @param {string} slug
 * @param {string[]} filters The status and the SKU. An empty or missing filter matches every order.
 * @param {boolean} isOperator
 * @returns {Promise<View>}
 */
export async function orderListView(slug, [status = "", sku = ""], isOperator) {
  let sale = await fetchSale(slug);
  const cursors = [""]; // The start of each page up to the current page.
  let page = await fetchPage(slug, { status, sku, after: "" });
  const tabs = el("nav", { className: "tabs", ariaLabel: "Status" });
  const pane = el("section", { className: "stack" });

  function show() {
    updateChildren(tabs, ...statusTabs(sale, status, sku));
    const sorting = status && status !== "waiting" ? "Sorted by payment deadline, then oldest first." : "Oldest first.";
    const remark = page.isCostly ? " This list does not update by itself." : "";
    const pager = row(
      muted(`Page ${formatCount(cursors.length)}. ${sorting}${remark}`),
      cursors.length > 1 ? actionButton("previous", "Previous page") : "",
      page.next ? actionButton("next", page.orders.length < PAGE_SIZE ? "Keep searching" : "Next page") : "",
    );
    const ifEmpty = page.next ? "No order in this part of the sale matches." : "No order matches.";
    updateChildren(
      pane,
      page.orders.length ? ordersTable(page.orders, sale, page.blocks, isOperator) : muted(ifEmpty, "p"),
      pager,
    );
  }

  async function refresh(afterAction = false) {
    if (page.isCostly && !afterAction) return;
    const after = cursors.at(-1) ?? "";
    const [freshSale, fresh] = await Promise.all([fetchSale(slug), fetchPage(slug, { status, sku, after })]);
    if (after !== cursors.at(-1)) return; // The user has turned the page in the meantime.
    sale = freshSale;
    page = fresh;
    show();
  }

  /** @param {() => void} move */
  function turnPage(move) {
    move();
    scrollTo(0, 0);
  }

  const options = (sale.items ?? []).map((item) => new Option(item.name, item.sku, false, item.sku === sku));
  const items = el("select", { name: "sku", ariaLabel: "Item" }, new Option("All items", ""), ...options);
  items.onchange = () => navigate("sales", slug, "orders", status, items.value);
  show();
  return {
    title: "Orders",
    nodes: [el("h1", {}, "Orders in ", link(sale.title, "sales", slug)), row(tabs, items), pane],
    refresh,
    actions: {
      next: () => turnPage(() => cursors.includes(page.next) || cursors.push(page.next)),
      previous: () => turnPage(() => cursors.length > 1 && cursors.pop()),
      block: (buyer) => askToBlock(slug, [buyer]),
      cancel: (id) => askToCancelOrder(/** @type {Order} */ (page.orders.find((order) => order.id === id)), sale),
    },
  };
}

/**
 * @param {Sale} sale
 * @param {string} current
 * @param {string} sku
 */
function statusTabs({ slug, totals, waiting_list: hasWaitlist }, current, sku) {
  const statuses = STATUSES.filter((status) => status !== "waiting" || hasWaitlist);
  const all = { status: "", count: statuses.reduce((sum, status) => sum + totals[status], 0) };
  return [all, ...statuses.map((status) => ({ status, count: totals[status] }))].map(({ status, count }) => {
    // The totals count the orders for all items, so they would be wrong beside a filter for one item.
    const tab = link(`${status || "all"}${sku ? "" : ` ${formatCount(count)}`}`, "sales", slug, "orders", status, sku);
    return Object.assign(tab, { ariaCurrent: status === current ? "page" : null });
  });
}

/**
 * @param {Order[]} orders
 * @param {Sale} sale
 * @param {Map<string, string>} blocks
 * @param {boolean} withButtons
 */
function ordersTable(orders, sale, blocks, withButtons) {
  const columns = ["Ordered at", "Status", "Buyer", "Items", numeric("Total"), ...(withButtons ? ["Actions"] : [])];
  const rows = orders.map((order) => {
    const block = blocks.get(order.buyer);
    const buttons = [
      sale.state === "closed" || block ? "" : actionButton("block", "Block buyer", order.buyer),
      mayCancel(order) ? actionButton("cancel", "Cancel", order.id) : "",
    ];
    return [
      link(formatTime(order.created_at), "orders", order.id),
      el("span", {}, badge(order.status), order.place ? ` place ${formatCount(order.place)}` : ""),
      el("span", {}, order.buyer, block ? " " : "", block ? badge("blocked", block) : ""),
      formatLines(order.lines),
      formatMoney(order.total_minor, sale),
      ...(withButtons ? [el("span", { className: "buttons" }, ...buttons)] : []),
    ];
  });
  return table(columns, rows, "");
}
