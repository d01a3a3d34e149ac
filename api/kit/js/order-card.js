// The view of one of the buyer's orders, with the buttons to pay and to cancel.

/** @import { Order } from "./doorbuster.js" */
/** @import { Scene } from "./scene.js" */
import { createNode, setText } from "./dom.js";
import { awaitsPayment, itemOf, orderState, sum } from "./facts.js";

const CONFIRMATION_MS = 8000;
/** @type {Record<string, string>} */
const CANCEL_LABELS = { entered: "withdraw", waiting: "leave", unpaid: "cancel" };

export class OrderCard {
  #result = createNode("p", { part: "result" });
  #heading = createNode("h3", { tabindex: "-1", part: "heading" });
  #text = createNode("p");
  #money = createNode("p", { part: "money" });
  #position = createNode("p", { part: "standing" });
  #lines = createNode("div", { part: "lines" });
  #deadline = createNode("p", { role: "timer", part: "deadline" });
  #pay = createNode("a", { part: "button primary" });
  #cancel = createNode("button", { part: "button" });
  #confirm = createNode("button", { part: "button", class: "danger" });
  #cancelRow = createNode("div", { class: "pair" }, this.#cancel, this.#confirm);
  #number = createNode("p", { class: "quiet", part: "number" });
  node = createNode("section", { class: "stack", part: "order" });

  /** The moment at which the buyer asked to cancel, and the order's state at that moment. */
  #request = { at: -Infinity, state: "" };

  /** @param {{cancel(): void, changed(): void}} actions */
  constructor(actions) {
    const story = createNode("div", { class: "stack", part: "story", role: "status" });
    story.append(this.#result, this.#heading, this.#text, this.#money, this.#position);
    this.node.append(story, this.#lines, this.#deadline, this.#pay, this.#cancelRow, this.#number);
    // The confirmation is a second button beside the first one. So tapping one spot again and again never cancels.
    this.#cancel.onclick = () => {
      this.#request = {
        at: this.#isConfirming() ? -Infinity : performance.now(),
        state: this.node.dataset.state ?? "",
      };
      actions.changed();
    };
    this.#confirm.onclick = () => {
      if (!this.#isConfirming()) return;
      this.#request.at = -Infinity;
      actions.cancel();
    };
  }

  #isConfirming() {
    // A buyer who wanted to leave the waiting list must not cancel an order that has just got its units.
    return this.#request.state === this.node.dataset.state && performance.now() - this.#request.at < CONFIRMATION_MS;
  }

  focus() {
    this.#heading.focus({ preventScroll: true });
    // If the card is taller than the screen, its heading matters most.
    for (const node of [this.node, this.#heading]) node.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Order} order
   * @param {Scene} scene
   */
  show(order, scene) {
    const { sale, now, translator } = scene;
    const state = orderState(order, sale, now);
    const isFree = state === "unpaid" && order.total_minor === 0;
    const isSummary = state === "confirmed" && order !== scene.orders[0];
    this.node.dataset.state = state;
    setText(this.#result, drawResult(order, state, scene));
    setText(this.#heading, translator.text(state));
    const names = order.lines.map((line) => `${line.quantity} × ${itemOf(line.sku, sale)?.name ?? line.sku}`);
    const usualKey = order.reason === "limit_reached" ? "failedLimitText" : `${state}Text`;
    const textKey = isSummary ? "alsoYours" : isFree ? "freeText" : usualKey;
    setText(this.#text, translator.text(textKey, { lines: names.join(", ") }));
    setText(this.#money, moneyText(order, scene));
    setText(this.#position, state === "waiting" ? positionText(order, scene) : "");
    this.#showLines(order, isSummary ? [] : names, scene);

    const left = Date.parse(order.pay_by ?? "") - now;
    const deadlineKey = left <= 0 ? "timeIsUp" : isFree ? "timeToComplete" : "timeToPay";
    setText(
      this.#deadline,
      state === "unpaid" ? translator.text(deadlineKey, { time: translator.duration(left) }) : "",
    );
    const checkout = awaitsPayment(order) ? scene.checkoutUrl(order.id) : "";
    setText(this.#pay, checkout && translator.text(isFree ? "complete" : "pay"));
    this.#pay.href = checkout;

    const isConfirming = this.#isConfirming();
    this.#cancelRow.hidden = !CANCEL_LABELS[state];
    this.#cancelRow.classList.toggle("guarded", scene.isGuarding);
    setText(this.#cancel, translator.text(isConfirming ? "keep" : CANCEL_LABELS[state]));
    setText(this.#confirm, isConfirming ? translator.text("sure") : "");
    const hasNumber = state === "confirmed" || order.payments.length > 0;
    setText(this.#number, hasNumber ? translator.text("orderNumber", { id: order.id }) : "");
  }

  /**
   * @param {Order} order
   * @param {string[]} names The text for each of the order's lines, or an empty list to show only the total.
   * @param {Scene} scene
   */
  #showLines(order, names, { sale, translator }) {
    /**
     * @param {string} name
     * @param {number} amount
     */
    const row = (name, amount, part = "line") => {
      const price = createNode("span", { class: "amount" }, translator.money(amount, sale));
      return createNode("p", { class: "row", part }, createNode("bdi", {}, name), price);
    };
    const rows = names.map((name, i) => row(name, order.lines[i].quantity * order.lines[i].price_minor));
    if (rows.length !== 1) rows.push(row(translator.text("total"), order.total_minor, "total"));
    const hasChanged = rows.map((node) => node.textContent).join("") !== this.#lines.textContent;
    if (hasChanged) this.#lines.replaceChildren(...rows);
  }
}

/**
 * @param {Order} order
 * @param {string} state
 * @param {Scene} scene
 */
function drawResult(order, state, { purchase, translator }) {
  if (!order.place) return "";
  if (state === "unpaid" || state === "confirmed") return translator.text("won");
  const hasLost = state === "notServed" || (state === "waiting" && purchase.notDrawn.has(order.id));
  return hasLost ? translator.text("notDrawn") : "";
}

/**
 * Describes the order's partial payments, its balance and its refunds.
 * @param {Order} order
 * @param {Scene} scene
 */
function moneyText({ payments, status, total_minor: total, balance_minor: balance }, { sale, translator }) {
  const partial = payments.filter((payment) => payment.status === "partial");
  const paid = sum(partial.map((payment) => payment.amount_minor - payment.refunded_minor));
  const discount = sum(partial.map((payment) => payment.discount_minor));
  const amounts = {
    partlyPaid: status === "unpaid" ? paid : 0,
    stillToPay: status === "unpaid" && partial.length > 0 ? total - paid - discount : balance,
    refunded: sum(payments.map((payment) => payment.refunded_minor)),
    toBeRefunded: sum(payments.map((payment) => payment.due_minor)),
  };
  const texts = Object.entries(amounts)
    .filter(([, amount]) => amount > 0)
    .map(([key, amount]) => translator.text(key, { amount: translator.money(amount, sale) }));
  const hasUnusedPayment = status !== "cancelled" && payments.some((payment) => payment.status === "refund_due");
  return [...(hasUnusedPayment ? [translator.text("refundDue")] : []), ...texts].join(" ");
}

/**
 * @param {Order} order
 * @param {Scene} scene
 */
function positionText({ place, ahead, quantity, exceeds_stock: exceedsStock }, { translator }) {
  const parts = place ? [translator.text("place", { place })] : [];
  // An order for one unit exceeds only a stock of 0. Any added stock is enough for that order, so show its position.
  if (exceedsStock && quantity > 1) {
    parts.push(translator.text("exceedsStock"));
  } else if (ahead !== undefined) {
    parts.push(ahead === 0 ? translator.text("next") : translator.text("ahead", { count: ahead }));
  }
  return parts.join(" ");
}
