// Pure functions that derive facts from a sale's page and a buyer's orders. The views call them at every render, so
// nothing on the page can be older than that data.

/** @import { Item, Order, Sale } from "./doorbuster.js" */

/** @param {Order} order */
export function isInProgress(order) {
  return order.status === "queued" || order.status === "waiting" || order.status === "unpaid";
}

/** @param {Order} order */
export function awaitsPayment(order) {
  const isPaid = order.payments.some((payment) => payment.status !== "partial" && payment.status !== "refund_due");
  return order.status === "unpaid" || (order.status === "confirmed" && order.total_minor > 0 && !isPaid);
}

/**
 * Reports whether an order that is not in progress can still be paid, cancelled or refunded.
 * @param {Order} order
 */
export function canStillChange({ status, payments }) {
  return status === "confirmed" || status === "expired" || payments.some((payment) => payment.due_minor > 0);
}

/**
 * @param {Order} order
 * @param {Sale} sale
 */
export function seemsNotDrawn({ status, place, lines }, sale) {
  return status === "waiting" && place && lines.some(({ sku }) => itemOf(sku, sale)?.availability !== "in_stock");
}

/**
 * Sorts a buyer's orders for display. Orders that need paying come first, starting with the nearest deadline. Among the
 * other orders, the one that was last placed or paid comes first. But an ended order never hides a waiting order.
 * @param {Order[]} orders
 */
export function byUrgency(orders) {
  const someWait = orders.some((order) => order.status === "waiting");
  /** @param {Order} order */
  function rank(order) {
    if (order.status === "unpaid") return 0;
    if (order.status === "queued") return 1;
    if (awaitsPayment(order)) return 2;
    return someWait && order.status !== "waiting" && order.status !== "confirmed" ? 4 : 3;
  }
  const deadline = (/** @type {Order} */ order) => (order.status === "unpaid" ? Date.parse(order.pay_by ?? "") : 0);
  const lastActivity = (/** @type {Order} */ order) => Date.parse(order.payments.at(-1)?.at ?? order.created_at);
  return [...orders].sort(
    (a, b) => rank(a) - rank(b) || deadline(a) - deadline(b) || lastActivity(b) - lastActivity(a),
  );
}

/**
 * Returns the state to show for an order. The state is also the key of the heading's text in WORDS.
 * @param {Order} order
 * @param {Sale} sale
 * @param {number} now
 */
export function orderState(order, sale, now) {
  const drawAt = Date.parse(sale.draw_at ?? "");
  const awaitsPlace = order.status === "waiting" && !order.place && order.ahead === undefined;
  if (awaitsPlace && Date.parse(order.created_at) < drawAt) return now < drawAt ? "entered" : "drawing";
  if (order.reason === "sale_ended" && sale.waiting_list) return "notServed";
  return order.status;
}

/**
 * Returns how many more units the buyer may order: in the whole sale, or of one item.
 * @param {Order[]} orders
 * @param {Sale} sale
 * @param {Item} [item]
 */
export function allowance(orders, sale, item) {
  const lines = orders.filter((order) => isInProgress(order) || order.status === "confirmed").flatMap((o) => o.lines);
  const left = (limit = 0, counted = lines) => (limit ? limit - sum(counted.map((line) => line.quantity)) : Infinity);
  const ofItem = lines.filter((line) => line.sku === item?.sku);
  return Math.max(0, Math.min(left(sale.limit_per_buyer), left(item?.limit_per_buyer, ofItem)));
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/**
 * @param {string} sku
 * @param {Sale} sale
 */
export function itemOf(sku, sale) {
  return sale.items.find((item) => item.sku === sku);
}

/**
 * @typedef {object} Phase
 * @property {string} name The key of the phase's text in WORDS.
 * @property {boolean} open Whether this buyer may order.
 * @property {number} [until] The time at which the countdown ends.
 */

/**
 * Determines the sale's current phase. It compares the sale's times with `now`, because `sale.state` may be several
 * seconds old.
 * @param {Sale} sale
 * @param {number} now
 * @param {boolean} isMember Whether the buyer has early access.
 * @returns {Phase}
 */
export function salePhase(sale, now, isMember) {
  const times = [sale.early_starts_at, sale.starts_at, sale.draw_at, sale.ends_at];
  const [early, start, draw, end] = times.map((time) => Date.parse(time ?? ""));
  if (now >= end || sale.state === "ended" || sale.state === "closed") return { name: "ended", open: false };
  if (sale.state === "paused") return { name: "paused", open: false };
  if (sale.state === "scheduled" && now < start) {
    if (now >= early) return { name: "membersOnly", open: isMember, until: start };
    if (isMember && early) return { name: "membersStartIn", open: false, until: early };
    return { name: "startsIn", open: false, until: start };
  }
  return now < draw ? { name: "drawIn", open: true, until: draw } : { name: "endsIn", open: true, until: end };
}
