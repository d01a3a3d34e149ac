// The refunds view. It lists the payments that must be refunded. An operator can mark each payment as refunded.

import { apiPath, callApi, fetchSale } from "./api.js";
import { actionButton, el, link, muted, table, updateChildren } from "./dom.js";
import { formatMoney, formatTime } from "./format.js";
import { askToRecordRefund, hasRefundDue } from "./payments.js";

/** @import { Order, Payment, Sale, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {Record<NonNullable<Payment["reason"]>, string>} */
const REASONS = {
  duplicate: "paid twice",
  limit: "the payer has reached one of the sale's limits",
  late: "paid too late",
  waiting: "paid while the order was on the waiting list",
  expired: "the order was only partly paid when it expired",
  cancelled: "the order was cancelled",
  failed: "the order failed",
};

/**
 * @param {string} slug
 * @param {boolean} isOperator
 * @returns {Promise<View>}
 */
export async function refundsView(slug, isOperator) {
  const pane = el("section");
  let sale = await fetchSale(slug);
  /** @type {Order[]} */
  let orders = [];
  let listedTotals = "";

  // Loading this list is expensive, because the server reads all of the sale's orders. So the list is reloaded only
  // after an action by the operator, or when the sale's money totals have changed. The amount to refund is not
  // enough, because one refund may be paid while another refund of the same amount falls due.
  async function refresh(afterAction = false) {
    sale = await fetchSale(slug);
    const total = formatMoney(sale.totals.refund_due_minor, sale);
    const totals = `${sale.totals.refund_due_minor} ${sale.totals.refunded_minor} ${sale.totals.cancelled}`;
    if (totals === listedTotals && !afterAction) return;
    /** @type {Schemas["Orders"]} */
    const due = await callApi(apiPath("sales", slug, "refunds-due"), "GET", undefined, { slow: true });
    orders = due.orders;
    listedTotals = totals;
    const more = orders.length === 100 ? " Only the first 100 orders are shown." : "";
    updateChildren(pane, el("p", {}, `${total} must be refunded.${more}`), refundsTable(orders, sale, isOperator));
  }

  /** @param {string} value The order ID and the payment reference, separated by a space. */
  function refunded(value) {
    const order = orders.find(({ id }) => value.startsWith(`${id} `));
    return order && askToRecordRefund(order, value.slice(order.id.length + 1), sale);
  }

  await refresh();
  const heading = el("h1", {}, "Refunds due in ", link(sale.title, "sales", slug));
  const advice = muted(
    sale.shop
      ? "The shop refunds its Stripe payments by itself, and records refunds from Stripe's dashboard too. " +
          "Mark a payment as refunded here only if you have returned the money in another way."
      : "Doorbuster does not send money. Refund each payment with your payment provider, then mark it as refunded here.",
  );
  return { title: "Refunds due", nodes: [heading, advice, pane], refresh, actions: { refunded } };
}

/**
 * @param {Order[]} orders
 * @param {Sale} sale
 * @param {boolean} withButtons
 */
function refundsTable(orders, sale, withButtons) {
  const columns = ["Paid", "Buyer", "Reference", "To refund", "Reason", "Actions"];
  const rows = orders.flatMap((order) => {
    const due = order.payments.filter(hasRefundDue);
    return due.map((payment) => [
      link(formatTime(payment.at), "orders", order.id),
      order.buyer,
      payment.reference,
      formatMoney(payment.due_minor, sale),
      payment.reason ? REASONS[payment.reason] : "the buyer has paid more than the changed order's total",
      withButtons ? actionButton("refunded", "Mark as refunded", `${order.id} ${payment.reference}`) : "",
    ]);
  });
  return table(columns, rows, "Nothing is left to refund.");
}
