// The view of one order, with the buttons for customer support.

import { fetchOrder, fetchSale } from "./api.js";
import { askToBlock, askToErase, unblock } from "./buyers.js";
import { askToCancelOrder } from "./cancellations.js";
import { historyTable } from "./change-log.js";
import { actionButton, badge, el, link, muted, numeric, section, statCards, table, updateChildren } from "./dom.js";
import { formatCode, formatCount, formatMoney, formatTime } from "./format.js";
import { askToChangeOrder } from "./order-change.js";
import { askToMarkRefunded, hasRefundDue } from "./refunds.js";

/** @import { OrderDetails, Payment, Sale, Schemas } from "./api.js" */
/** @import { Actions, View } from "./dom.js" */

/**
 * @param {string} id
 * @param {boolean} isOperator
 * @returns {Promise<View>}
 */
export async function orderView(id, isOperator) {
  let order = await fetchOrder(id);
  const sale = await fetchSale(order.sale);
  const pane = el("div", { className: "stack" });

  function show() {
    const reserved = { at: order.created_at, type: "reserved", by: "" };
    updateChildren(
      pane,
      el("h1", {}, "Order ", order.id),
      el("div", { className: "buttons" }, ...(isOperator ? buttonsFor(order, sale) : [])),
      isOperator && sale.state === "ended" ? muted("You can erase the buyer when the sale has closed.", "p") : "",
      orderStats(order, sale),
      section("Items", linesTable(order.lines, sale)),
      order.metadata ? section("Metadata", metadataTable(order.metadata)) : "",
      section("Payments", paymentsTable(order.payments, sale, isOperator)),
      section("History", historyTable([reserved, ...order.history], sale)),
    );
  }

  async function refresh() {
    order = await fetchOrder(id);
    show();
  }

  show();
  /** @type {Actions} */
  const actions = {
    cancel: () => askToCancelOrder(order, sale),
    change: () => askToChangeOrder(order, sale),
    block: () => askToBlock(sale.slug, order.buyer),
    unblock: () => unblock(sale.slug, order.buyer),
    erase: () => askToErase(order.buyer),
    refunded: (reference) => askToMarkRefunded(order, reference, sale),
  };
  return { title: "Order", nodes: [pane], refresh, actions };
}

/**
 * @param {OrderDetails} order
 * @param {Sale} sale
 */
function buttonsFor(order, sale) {
  const buttons = [];
  if (order.status === "unpaid" || order.status === "confirmed") buttons.push(actionButton("change", "Change items"));
  if (order.status !== "cancelled" && order.status !== "failed") buttons.push(actionButton("cancel", "Cancel order"));
  if (sale.state === "closed") return [...buttons, actionButton("erase", "Erase buyer", "", "danger")];
  return [
    ...buttons,
    order.buyer_blocked ? actionButton("unblock", "Unblock buyer") : actionButton("block", "Block buyer"),
  ];
}

/**
 * @param {OrderDetails} order
 * @param {Sale} sale
 */
function orderStats(order, sale) {
  return statCards([
    { name: "Status", value: badge(order.status), remark: statusRemark(order) },
    { name: "Buyer", value: buyerLink(order) },
    { name: "Total", value: formatMoney(order.total_minor, sale) },
    { name: "Sale", value: link(sale.title, "sales", sale.slug) },
    ...drawStats(order),
  ]);
}

/** @param {OrderDetails} order */
function buyerLink({ buyer, buyer_blocked: blocked }) {
  return el("span", {}, link(buyer, "search", buyer), " ", blocked ? badge("blocked") : "");
}

/** @param {OrderDetails} order */
function drawStats(order) {
  if (!order.lot) return [];
  const place = order.place ? formatCount(order.place) : "none";
  return [{ name: "Place in the draw", value: place, remark: `lot ${order.lot}, chances: ${order.chances}` }];
}

/** @param {OrderDetails} order */
function statusRemark(order) {
  if (order.status === "unpaid" && order.pay_by) return `must be paid by ${formatTime(order.pay_by)}`;
  return formatCode(order.reason ?? "");
}

/**
 * @param {Schemas["Line"][]} lines
 * @param {Sale} sale
 */
function linesTable(lines, sale) {
  const columns = ["SKU", numeric("Quantity"), numeric("Price"), numeric("Total")];
  const rows = lines.map((line) => [
    line.sku,
    formatCount(line.quantity),
    formatMoney(line.price_minor, sale),
    formatMoney(line.price_minor * line.quantity, sale),
  ]);
  return table(columns, rows, "");
}

/** @param {Record<string, string>} metadata */
function metadataTable(metadata) {
  const rows = Object.entries(metadata).map(([key, text]) => [key, el("span", { className: "verbatim" }, text)]);
  return table(["Key", "Value"], rows, "");
}

/**
 * @param {Payment[]} payments
 * @param {Sale} sale
 * @param {boolean} withButtons
 */
function paymentsTable(payments, sale, withButtons) {
  const columns = [
    "Reference",
    numeric("Amount"),
    numeric("Discount"),
    numeric("Refunded"),
    "Status",
    "Reason",
    "When",
    "Actions",
  ];
  const rows = payments.map((payment) => [
    payment.reference,
    formatMoney(payment.amount_minor, sale),
    formatMoney(payment.discount_minor, sale),
    formatMoney(payment.refunded_minor, sale),
    badge(payment.status),
    payment.reason ?? "",
    formatTime(payment.at),
    withButtons && hasRefundDue(payment)
      ? actionButton("refunded", "Mark as refunded", payment.reference)
      : "",
  ]);
  return table(columns, rows, "No payment has been reported.");
}
