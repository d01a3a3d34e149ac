// The view that shows the status of the buyer's order, with the buttons to pay, cancel or order again.

/** @import { Order, Sale } from "./doorbuster.js" */
/** @import { Purchase } from "./purchase.js" */
/** @import { Translator } from "./words.js" */
import { createNode, setText } from "./dom.js";
import { awaitsPayment } from "./purchase.js";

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
 * @param {Order[]} orders
 * @param {Sale} sale
 */
function mayBuyMore(orders, sale) {
  const units = orders.reduce((sum, order) => sum + (order.status === "confirmed" ? order.quantity : 0), 0);
  return sale.limit_per_buyer === 0 || units < sale.limit_per_buyer;
}

/**
 * @param {Order["lines"][number]} line
 * @param {Sale} sale
 */
function lineLabel(line, sale) {
  return `${line.quantity} × ${sale.items.find((item) => item.sku === line.sku)?.name ?? line.sku}`;
}

/**
 * Replaces an element's children only if their text has changed, so that a focused link keeps the keyboard focus.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
function replaceIfChanged(parent, children) {
  const text = children.map((child) => child.textContent).join("");
  if (text !== parent.textContent) parent.replaceChildren(...children);
  parent.hidden = children.length === 0;
}

export class OrderStatus {
  #heading = createNode("h3", { tabindex: "-1", part: "heading" });
  #text = createNode("p");
  #position = createNode("p", { part: "standing" });
  #deadline = createNode("p", { role: "timer", part: "deadline" });
  #lines = createNode("div", { part: "lines" });
  #pay = createNode("a", { part: "button primary" });
  #again = createNode("button", { part: "button" });
  #cancel = createNode("button", { part: "button" });
  #others = createNode("div", { part: "others" });
  #lot = createNode("span");
  #verifyLink = createNode("a", { target: "_blank" });
  #drawInfo = createNode("p", { class: "quiet", part: "lot" }, this.#lot, " ", this.#verifyLink);
  section = createNode("div", { class: "stack" });

  /**
   * The time of the buyer's first click on the cancel button. The buyer must click again to confirm the cancellation.
   * A quick double click does not count as a confirmation.
   */
  #cancelClickedAt = -Infinity;

  /** @param {{cancel(): void, again(): void, changed(): void}} actions */
  constructor(actions) {
    const attributes = { class: "stack", part: "story", role: "status" };
    const statusBox = createNode("div", attributes, this.#heading, this.#text, this.#position);
    this.section.append(statusBox, this.#lines, this.#deadline, this.#pay, this.#again, this.#cancel);
    this.section.append(this.#others, this.#drawInfo);
    this.#again.onclick = actions.again;
    this.#cancel.onclick = (event) => {
      if (event.detail > 1) return;
      const isConfirmed = this.#isConfirmingCancel();
      this.#cancelClickedAt = isConfirmed ? -Infinity : performance.now();
      if (isConfirmed) actions.cancel();
      actions.changed();
    };
  }

  #isConfirmingCancel() {
    return performance.now() - this.#cancelClickedAt < 8000;
  }

  focus() {
    this.#heading.focus();
  }

  /**
   * @param {Purchase} purchase
   * @param {Order} order
   * @param {Sale} sale
   * @param {Translator} translator
   * @param {{checkoutUrl(id: string): string, draw: string}} links
   */
  show(purchase, order, sale, translator, links) {
    const now = purchase.client.now();
    const state = orderState(order, sale, now);
    setText(this.#heading, translator.text(state));
    const isRefundDue = order.payments.some((payment) => payment.status === "refund_due");
    setText(this.#text, `${translator.text(`${state}Text`)} ${isRefundDue ? translator.text("refundDue") : ""}`.trim());
    setText(this.#position, state === "waiting" ? this.#positionText(order, translator) : "");
    this.#showLines(order, sale, translator);

    const left = Date.parse(order.pay_by ?? "") - now;
    const deadline =
      left > 0 ? translator.text("timeToPay", { time: translator.duration(left) }) : translator.text("timeIsUp");
    setText(this.#deadline, state === "unpaid" ? deadline : "");
    const checkout = links.checkoutUrl(order.id);
    setText(this.#pay, checkout && awaitsPayment(order) ? translator.text("pay") : "");
    this.#pay.href = checkout;

    /** @type {Record<string, string>} */
    const cancelLabels = { entered: "withdraw", waiting: "leave", unpaid: "cancel" };
    setText(
      this.#cancel,
      cancelLabels[state] ? translator.text(this.#isConfirmingCancel() ? "sure" : cancelLabels[state]) : "",
    );
    const isOver = ["confirmed", "expired", "cancelled", "failed", "notServed"].includes(state);
    const mayOrderAgain = isOver && now < Date.parse(sale.ends_at) && mayBuyMore(purchase.orders ?? [], sale);
    setText(this.#again, mayOrderAgain ? translator.text(state === "confirmed" ? "more" : "again") : "");

    const others = purchase.orders?.filter((other) => other.id !== order.id && other.status === "confirmed") ?? [];
    const rows = others.map((other) => this.#otherOrderRow(other, sale, translator, links.checkoutUrl(other.id)));
    replaceIfChanged(this.#others, rows);

    this.#drawInfo.hidden = !order.lot;
    setText(this.#lot, translator.text("lot", { lot: order.lot ?? "" }));
    setText(this.#verifyLink, translator.text("checkDraw"));
    this.#verifyLink.href = links.draw;
  }

  /**
   * @param {Order} order One of the buyer's other confirmed orders.
   * @param {Sale} sale
   * @param {Translator} translator
   * @param {string} checkout
   */
  #otherOrderRow(order, sale, translator, checkout) {
    const lines = order.lines.map((line) => lineLabel(line, sale)).join(", ");
    const row = createNode("p", { class: "row" }, createNode("span", {}, translator.text("alsoYours", { lines })));
    if (checkout && awaitsPayment(order)) row.append(createNode("a", { href: checkout }, translator.text("pay")));
    return row;
  }

  /**
   * @param {Order} order
   * @param {Translator} translator
   */
  #positionText({ place, ahead, quantity, exceeds_stock: exceedsStock }, translator) {
    const parts = [];
    if (place) parts.push(translator.text("place", { place }));
    // An order for one unit exceeds only a stock of 0. Any added stock is enough for that order, so show its position.
    if (exceedsStock && quantity > 1) {
      parts.push(translator.text("exceedsStock"));
    } else if (ahead !== undefined) {
      parts.push(ahead === 0 ? translator.text("next") : translator.text("ahead", { count: ahead }));
    }
    return parts.join(" ");
  }

  /**
   * @param {Order} order
   * @param {Sale} sale
   * @param {Translator} translator
   */
  #showLines(order, sale, translator) {
    /**
     * @param {string} name
     * @param {number} amount
     */
    const row = (name, amount, part = "line") => {
      const price = createNode("span", { class: "amount" }, translator.money(amount, sale));
      return createNode("p", { class: "row", part }, createNode("span", {}, name), price);
    };
    const rows = order.lines.map((line) => row(lineLabel(line, sale), line.quantity * line.price_minor));
    if (rows.length > 1) rows.push(row(translator.text("total"), order.total_minor, "total"));
    replaceIfChanged(this.#lines, rows);
  }
}
