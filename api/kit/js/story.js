// The view that shows the status of the buyer's order, with the buttons to pay, cancel or order again.

/** @import { Order, Sale } from "./doorbuster.js" */
/** @import { Purchase } from "./purchase.js" */
/** @import { Voice } from "./words.js" */
import { node, write } from "./nodes.js";
import { awaitsPayment } from "./purchase.js";

/**
 * Returns the state to show for an order. The state is also the key of the heading's text in WORDS.
 * @param {Order} order
 * @param {Sale} sale
 * @param {number} now
 */
export function stateOf(order, sale, now) {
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
function nameOf(line, sale) {
  return `${line.quantity} × ${sale.items.find((item) => item.sku === line.sku)?.name ?? line.sku}`;
}

/**
 * Replaces an element's children only if their text has changed, so that a focused link keeps the keyboard focus.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
function refill(parent, children) {
  const text = children.map((child) => child.textContent).join("");
  if (text !== parent.textContent) parent.replaceChildren(...children);
  parent.hidden = children.length === 0;
}

export class Story {
  #heading = node("h3", { tabindex: "-1", part: "heading" });
  #text = node("p");
  #standing = node("p", { part: "standing" });
  #deadline = node("p", { role: "timer", part: "deadline" });
  #lines = node("div", { part: "lines" });
  #pay = node("a", { part: "button primary" });
  #again = node("button", { part: "button" });
  #cancel = node("button", { part: "button" });
  #others = node("div", { part: "others" });
  #lot = node("span");
  #check = node("a", { target: "_blank" });
  #proof = node("p", { class: "quiet", part: "lot" }, this.#lot, " ", this.#check);
  section = node("div", { class: "stack" });

  /** The time of the buyer's first click on the cancel button. A second click confirms, but a double click does not. */
  #askedAt = -Infinity;

  /** @param {{cancel(): void, again(): void, changed(): void}} actions */
  constructor(actions) {
    const words = { class: "stack", part: "story", role: "status" };
    const told = node("div", words, this.#heading, this.#text, this.#standing);
    this.section.append(told, this.#lines, this.#deadline, this.#pay, this.#again, this.#cancel);
    this.section.append(this.#others, this.#proof);
    this.#again.onclick = actions.again;
    this.#cancel.onclick = (event) => {
      if (event.detail > 1) return;
      const isSure = this.#isAsking();
      this.#askedAt = isSure ? -Infinity : performance.now();
      if (isSure) actions.cancel();
      actions.changed();
    };
  }

  #isAsking() {
    return performance.now() - this.#askedAt < 8000;
  }

  focus() {
    this.#heading.focus();
  }

  /**
   * @param {Purchase} purchase
   * @param {Order} order
   * @param {Sale} sale
   * @param {Voice} voice
   * @param {{checkoutOf(id: string): string, draw: string}} links
   */
  show(purchase, order, sale, voice, links) {
    const now = purchase.client.now();
    const state = stateOf(order, sale, now);
    write(this.#heading, voice.say(state));
    const isDueBack = order.payments.some((payment) => payment.status === "refund_due");
    write(this.#text, `${voice.say(`${state}Text`)} ${isDueBack ? voice.say("refundDue") : ""}`.trim());
    write(this.#standing, state === "waiting" ? this.#standingOf(order, voice) : "");
    this.#showLines(order, sale, voice);

    const left = Date.parse(order.pay_by ?? "") - now;
    const deadline = left > 0 ? voice.say("timeToPay", { time: voice.duration(left) }) : voice.say("timeIsUp");
    write(this.#deadline, state === "unpaid" ? deadline : "");
    const checkout = links.checkoutOf(order.id);
    write(this.#pay, checkout && awaitsPayment(order) ? voice.say("pay") : "");
    this.#pay.href = checkout;

    /** @type {Record<string, string>} */
    const ways = { entered: "withdraw", waiting: "leave", unpaid: "cancel" };
    write(this.#cancel, ways[state] ? voice.say(this.#isAsking() ? "sure" : ways[state]) : "");
    const isOver = ["confirmed", "expired", "cancelled", "failed", "notServed"].includes(state);
    const mayGoOn = isOver && now < Date.parse(sale.ends_at) && mayBuyMore(purchase.orders ?? [], sale);
    write(this.#again, mayGoOn ? voice.say(state === "confirmed" ? "more" : "again") : "");

    const others = purchase.orders?.filter((other) => other.id !== order.id && other.status === "confirmed") ?? [];
    const rows = others.map((other) => this.#rowOf(other, sale, voice, links.checkoutOf(other.id)));
    refill(this.#others, rows);

    this.#proof.hidden = !order.lot;
    write(this.#lot, voice.say("lot", { lot: order.lot ?? "" }));
    write(this.#check, voice.say("checkDraw"));
    this.#check.href = links.draw;
  }

  /**
   * @param {Order} order One of the buyer's other confirmed orders.
   * @param {Sale} sale
   * @param {Voice} voice
   * @param {string} checkout
   */
  #rowOf(order, sale, voice, checkout) {
    const lines = order.lines.map((line) => nameOf(line, sale)).join(", ");
    const row = node("p", { class: "row" }, node("span", {}, voice.say("alsoYours", { lines })));
    if (checkout && awaitsPayment(order)) row.append(node("a", { href: checkout }, voice.say("pay")));
    return row;
  }

  /**
   * @param {Order} order
   * @param {Voice} voice
   */
  #standingOf({ place, ahead }, voice) {
    const parts = [];
    if (place) parts.push(voice.say("place", { place }));
    if (ahead !== undefined) parts.push(ahead === 0 ? voice.say("next") : voice.say("ahead", { count: ahead }));
    return parts.join(" ");
  }

  /**
   * @param {Order} order
   * @param {Sale} sale
   * @param {Voice} voice
   */
  #showLines(order, sale, voice) {
    /**
     * @param {string} name
     * @param {number} amount
     */
    const row = (name, amount, part = "line") => {
      const price = node("span", { class: "amount" }, voice.money(amount, sale));
      return node("p", { class: "row", part }, node("span", {}, name), price);
    };
    const rows = order.lines.map((line) => row(nameOf(line, sale), line.quantity * line.price_minor));
    if (rows.length > 1) rows.push(row(voice.say("total"), order.total_minor, "total"));
    refill(this.#lines, rows);
  }
}
