// @ts-check
// The payments that are due back, to be worked through.

import { call, fetchSale, path } from "./api.js";
import { action, el, link, muted, table, update } from "./dom.js";
import { formatMoney, formatTime } from "./format.js";
import { ask } from "./forms.js";

/** @import { Order, Payment, Sale } from "./api.js" */

/** @type {Record<string, string>} */
const REASONS = {
  duplicate: "paid twice",
  late: "paid too late",
  waiting: "paid while it waited",
  expired: "paid in part, and expired",
  cancelled: "cancelled",
  failed: "the order failed",
};

/**
 * @param {string} slug
 * @param {boolean} isOperator
 * @returns {Promise<import("./dom.js").View>}
 */
export async function refundsView(slug, isOperator) {
  const pane = el("section");
  let sale = await fetchSale(slug);
  /** @type {Order[]} */
  let orders = [];
  let listedTotal = "";

  // Finding them reads all of the sale's orders, so that is done only when the total has moved.
  async function refresh(afterAction = false) {
    sale = await fetchSale(slug);
    const total = formatMoney(sale.totals.refund_due_minor, sale);
    if (total === listedTotal && !afterAction) return;
    /** @type {{orders: Order[]}} */
    const due = await call(path("sales", slug, "refunds-due"), "GET", undefined, { slow: true });
    orders = due.orders;
    listedTotal = total;
    const more = orders.length === 100 ? " These are the first 100 orders." : "";
    update(pane, el("p", {}, `${total} is due back.${more}`), dueTable(orders, sale, isOperator));
  }

  /** @param {string} value An order's id, a space and a payment's reference. */
  function refunded(value) {
    const order = orders.find(({ id }) => value.startsWith(`${id} `));
    return order && askToNoteRefund(order, value.slice(order.id.length + 1), sale);
  }

  await refresh();
  const heading = el("h1", {}, "Refunds due in ", link(sale.title, "sales", slug));
  const advice = muted("Doorbuster moves no money. Pay each back at your payment provider, and then mark it here.");
  return { title: "Refunds due", nodes: [heading, advice, pane], refresh, actions: { refunded } };
}

/**
 * @param {Payment} payment
 * @param {Sale} sale
 */
function dueOf(payment, sale) {
  return formatMoney(Number(payment.amount_minor) - Number(payment.refunded_minor), sale);
}

/**
 * @param {Order[]} orders
 * @param {Sale} sale
 * @param {boolean} withButtons
 */
function dueTable(orders, sale, withButtons) {
  const headings = ["Paid", "Buyer", "Reference", "Due back", "Why", "Actions"];
  const rows = orders.flatMap((order) => {
    const due = order.payments.filter((payment) => payment.status === "refund_due");
    return due.map((payment) => [
      link(formatTime(payment.at), "orders", order.id),
      order.buyer,
      payment.reference,
      dueOf(payment, sale),
      REASONS[payment.reason ?? ""] ?? "",
      withButtons ? action("refunded", "Mark as paid back", `${order.id} ${payment.reference}`) : "",
    ]);
  });
  const columns = headings.map((heading) => ({ heading }));
  return table(columns, rows, "Nothing is left to pay back.");
}

/**
 * @param {Order} order
 * @param {string} reference
 * @param {Sale} sale
 */
export function askToNoteRefund(order, reference, sale) {
  const payment = /** @type {Payment} */ (order.payments.find((other) => other.reference === reference));
  return ask({
    title: `Have you paid ${dueOf(payment, sale)} back?`,
    text: [`This notes that the payment ${reference} has gone back to ${order.buyer}. It moves no money.`],
    confirm: "Mark as paid back",
    final: true,
    submit: () => call(path("orders", order.id, "refunds"), "POST", { reference }),
  });
}
