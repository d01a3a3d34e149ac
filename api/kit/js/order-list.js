// The view of all of the buyer's orders.

/** @import { Order } from "./doorbuster.js" */
/** @import { Scene } from "./scene.js" */
import { createNode, setChildren, setText } from "./dom.js";
import { OrderCard } from "./order-card.js";

const ORDERS_PER_PAGE = 10;

export class OrderList {
  #first = createNode("div", { class: "stack" });
  #others = createNode("div", { class: "stack", part: "others" });
  #showMore = createNode("button", { part: "button" });
  node = createNode("div", { class: "stack" }, this.#first, this.#others, this.#showMore);

  /** @type {Map<string, OrderCard>} */
  #cards = new Map();
  #limit = ORDERS_PER_PAGE;
  #actions;

  /** @param {{cancel(order: Order): void, changed(): void}} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#showMore.onclick = () => {
      this.#limit += ORDERS_PER_PAGE;
      actions.changed();
    };
  }

  /** @param {string} id */
  focus(id) {
    this.#cards.get(id)?.focus();
  }

  /** @param {Scene} scene */
  show(scene) {
    const shown = scene.orders.slice(0, this.#limit);
    const old = this.#cards;
    this.#cards = new Map();
    for (const order of shown) {
      const card = old.get(order.id) ?? new OrderCard({ ...this.#actions, cancel: () => this.#actions.cancel(order) });
      card.show(order, scene);
      this.#cards.set(order.id, card);
    }
    const nodes = [...this.#cards.values()].map((card) => card.node);
    setChildren(this.#first, nodes.slice(0, 1));
    setChildren(this.#others, nodes.slice(1));
    const count = scene.orders.length - shown.length;
    setText(this.#showMore, count ? scene.translator.text("moreOrders", { count }) : "");
    this.node.hidden = shown.length === 0;
  }
}
