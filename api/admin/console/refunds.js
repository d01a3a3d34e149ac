// The refunds view. It lists the payments that must be refunded. An operator can mark each payment as refunded.

import { apiPath, callApi, fetchOrder, fetchSale } from "./api.js";
import { actionButton, el, link, muted, table, updateChildren } from "./dom.js";
import { textField } from "./fields.js";
import { formatMoney, formatTime } from "./format.js";
import { openDialog } from "./forms.js";

/** @import { Order, Payment, Sale, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @type {Record<NonNullable<Payment["reason"]>, string>} */
const REASONS = {
  duplicate: "paid twice",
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
  let listedTotal = "";

  // Loading this list is expensive, because the server reads all of the sale's orders. So the list is reloaded only
  // after an action by the operator, or when the total amount to refund has changed.
  async function refresh(afterAction = false) {
    sale = await fetchSale(slug);
    const total = formatMoney(sale.totals.refund_due_minor, sale);
    if (total === listedTotal && !afterAction) return;
    /** @type {Schemas["Orders"]} */
    const due = await callApi(apiPath("sales", slug, "refunds-due"), "GET", undefined, { slow: true });
    orders = due.orders;
    listedTotal = total;
    const more = orders.length === 100 ? " Only the first 100 orders are shown." : "";
    updateChildren(pane, el("p", {}, `${total} must be refunded.${more}`), refundsTable(orders, sale, isOperator));
  }

  /** @param {string} value The order ID and the payment reference, separated by a space. */
  function refunded(value) {
    const order = orders.find(({ id }) => value.startsWith(`${id} `));
    return order && askToMarkRefunded(order, value.slice(order.id.length + 1), sale);
  }

  await refresh();
  const heading = el("h1", {}, "Refunds due in ", link(sale.title, "sales", slug));
  const advice = muted(
    "Doorbuster does not send money. Refund each payment with your payment provider, then mark it as refunded here.",
  );
  return { title: "Refunds due", nodes: [heading, advice, pane], refresh, actions: { refunded } };
}

/** @param {Payment} payment */
export function hasRefundDue(payment) {
  return payment.status === "refund_due" || Number(payment.due_minor) > 0;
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
      payment.reason ? REASONS[payment.reason] : "the order was changed to a lower total",
      withButtons ? actionButton("refunded", "Mark as refunded", `${order.id} ${payment.reference}`) : "",
    ]);
  });
  return table(columns, rows, "Nothing is left to refund.");
}

/**
 * @param {Order} order
 * @param {string} reference
 * @param {Sale} sale
 */
export function askToMarkRefunded(order, reference, sale) {
  const payment = /** @type {Payment} */ (order.payments.find((other) => other.reference === reference));
  // A shop's backend may report the same refund, with the payment provider's ID. A price difference leaves money in the
  // payment, so only that ID lets the server recognise the second report.
  const isDifference = payment.status !== "refund_due";
  const label = "The refund's ID at your payment provider";
  return openDialog({
    title: `Have you refunded ${formatMoney(payment.due_minor, sale)}?`,
    text: [
      `This records a refund to ${order.buyer} from the payment ${reference}.`,
      "Doorbuster does not send any money.",
    ],
    fields: isDifference ? [textField("refund_reference", "", { label })] : [],
    confirm: "Mark as refunded",
    irreversible: true,
    submit: async (values) => {
      const part = isDifference ? { amount_minor: Number(payment.due_minor), ...values } : {};
      // The server accepts a repeated request without an error, so look for another operator's refund first.
      await checkUnchanged(order, reference);
      try {
        await callApi(apiPath("orders", order.id, "refunds"), "POST", { reference, version: order.version, ...part });
      } catch (error) {
        if (/** @type {Error} */ (error).cause === "order_changed") await checkUnchanged(order, reference);
        throw error;
      }
    },
  });
}

/**
 * Throws an error if the order has changed since the operator saw it. If someone has recorded a refund of the same
 * payment, the error says who did.
 * @param {Order} seen
 * @param {string} reference
 */
async function checkUnchanged(seen, reference) {
  const current = await fetchOrder(seen.id);
  if (current.version === seen.version) return;
  const refunded = (/** @type {Order} */ order) => order.payments.find((p) => p.reference === reference)?.refunded_minor;
  const step = current.history.findLast(({ type, detail }) => type === "payment.refunded" && detail === reference);
  if (step && refunded(current) !== refunded(seen)) {
    throw new Error(`This refund was already recorded by ${step.by} on ${formatTime(step.at)}. Do not pay it again.`);
  }
  throw new Error("The order has changed since you opened this dialog. Go back and check the order.");
}
