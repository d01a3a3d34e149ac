// The view of one order, with the buttons for customer support.

import { fetchOrder, fetchSale } from "./api.js";
import { askToBlockEverywhere, unblockEverywhere } from "./blocked-everywhere.js";
import { askToBlock, unblock } from "./buyers.js";
import { historyTable } from "./change-log.js";
import { actionButton, badge, el, link, muted, numeric, section, statCards, table, updateChildren } from "./dom.js";
import { askToEraseBuyer } from "./erasures.js";
import { formatCode, formatCount, formatMoney, formatTime } from "./format.js";
import { askToCancelOrder, mayCancel } from "./order-cancel.js";
import { askToChangeOrder, mayChange } from "./order-change.js";
import { askToRecordPayment, askToRecordRefund, hasRefundDue, netAmount } from "./payments.js";

/** @import { OrderDetails, Payment, Sale, Schemas } from "./api.js" */
/** @import { Actions, View } from "./dom.js" */

/**
 * @param {string} id
 * @param {boolean} isOperator
 * @returns {Promise<View>}
 */
export async function orderView(id, isOperator) {
  let order = await fetchOrder(id);
  let sale = await fetchSale(order.sale);
  const pane = el("div", { className: "stack" });

  function show() {
    const reserved = { at: order.created_at, type: "reserved", by: "" };
    updateChildren(
      pane,
      el("h1", {}, "Order ", order.id),
      el("div", { className: "buttons" }, ...(isOperator ? buttonsFor(order, sale) : [])),
      el("p", {}, "In the sale ", link(sale.title, "sales", sale.slug)),
      isOperator && sale.state === "ended" ? muted("You can erase the buyer when the sale has closed.", "p") : "",
      orderStats(order, sale),
      section("Items", linesTable(order.lines, sale)),
      order.first_lines ? section("First ordered", linesTable(order.first_lines, sale)) : "",
      order.metadata ? section("Metadata", metadataTable(order.metadata)) : "",
      section("Payments", paymentsTable(order.payments, sale, isOperator)),
      section("History", historyTable([reserved, ...order.history], sale)),
    );
  }

  async function refresh() {
    [order, sale] = await Promise.all([fetchOrder(id), fetchSale(sale.slug)]);
    show();
  }

  show();
  /** @type {Actions} */
  const actions = {
    cancel: () => askToCancelOrder(order, sale),
    change: () => askToChangeOrder(order, () => sale),
    pay: () => askToRecordPayment(order, sale),
    block: () => askToBlock(sale.slug, [order.buyer]),
    unblock: () => unblock(sale.slug, order.buyer),
    blockEverywhere: () => askToBlockEverywhere([order.buyer]),
    unblockEverywhere: () => unblockEverywhere(order.buyer),
    erase: () => askToEraseBuyer(order.buyer),
    refunded: (reference) => askToRecordRefund(order, reference, sale),
  };
  return { title: "Order", nodes: [pane], refresh, actions };
}

/**
 * @param {OrderDetails} order
 * @param {Sale} sale
 */
function buttonsFor(order, sale) {
  const buttons = [];
  if (Number(order.balance_minor) > 0) buttons.push(actionButton("pay", "Record a payment", "", "primary"));
  if (mayChange(order)) buttons.push(actionButton("change", "Change items"));
  if (mayCancel(order)) buttons.push(actionButton("cancel", "Cancel order"));
  if (order.buyer_blocked_everywhere) buttons.push(actionButton("unblockEverywhere", "Unblock in all sales"));
  else if (!order.buyer_erased) buttons.push(actionButton("blockEverywhere", "Block in all sales"));
  if (sale.state === "closed") {
    return order.buyer_erased ? buttons : [...buttons, actionButton("erase", "Erase buyer", "", "danger")];
  }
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
    ...balanceStats(order, sale),
    ...drawStats(order),
  ]);
}

/**
 * @param {OrderDetails} order
 * @param {Sale} sale
 */
function balanceStats(order, sale) {
  const balance = BigInt(order.balance_minor);
  const kept = order.payments.reduce((sum, payment) => sum + netAmount(payment) - BigInt(payment.due_minor), 0n);
  if (balance > 0)
    return [{ name: "Balance", value: formatMoney(balance, sale), remark: "the buyer must still pay this" }];
  if (balance < 0) return [{ name: "Balance", value: formatMoney(-balance, sale), remark: "you must refund this" }];
  return order.status === "cancelled" && kept > 0 ? [{ name: "Fee kept", value: formatMoney(kept, sale) }] : [];
}

/** @param {OrderDetails} order */
function buyerLink({ buyer, buyer_blocked: blocked, buyer_blocked_everywhere: everywhere }) {
  const label = everywhere ? badge("blocked", "blocked in all sales") : blocked ? badge("blocked") : "";
  return el("span", {}, link(buyer, "search", buyer), " ", label);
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
  const columns = ["SKU", "Name", numeric("Quantity"), numeric("Price"), numeric("Total")];
  const rows = lines.map((line) => [
    line.sku,
    sale.items?.find(({ sku }) => sku === line.sku)?.name ?? "",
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
    numeric("To refund"),
    "Status",
    "When",
    "Actions",
  ];
  const rows = payments.map((payment) => [
    payment.reference,
    formatMoney(payment.amount_minor, sale),
    formatMoney(payment.discount_minor, sale),
    formatMoney(payment.refunded_minor, sale),
    formatMoney(payment.due_minor, sale),
    el("span", {}, badge(payment.status), payment.reason ? ` (${payment.reason})` : ""),
    formatTime(payment.at),
    withButtons && (hasRefundDue(payment) || netAmount(payment) > 0)
      ? actionButton("refunded", hasRefundDue(payment) ? "Mark as refunded" : "Record a refund", payment.reference)
      : "",
  ]);
  return table(columns, rows, "No payment has been reported.");
}
