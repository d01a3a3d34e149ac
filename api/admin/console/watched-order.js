// An order that an operator is about to change in a dialog. The order may change while the dialog is open, for example
// because the buyer pays, or because another operator acts first.

import { apiPath, callApi, codeOf, fetchOrder } from "./api.js";
import { formatTime } from "./format.js";

/** @import { Order, OrderDetails } from "./api.js" */

export class WatchedOrder {
  /** The version that the operator has been shown, or has been warned about. */
  #seenVersion;

  /** @param {Order & Partial<OrderDetails>} order */
  constructor(order) {
    this.order = order;
    this.#seenVersion = order.version;
  }

  refresh = async () => {
    const fresh = await fetchOrder(this.order.id);
    if (fresh.version >= this.order.version) this.order = fresh;
  };

  /**
   * Says who last made a change of the given type, for example "by operator robin on 1 March".
   * @param {string} type
   * @param {string} [detail]
   */
  doneBy(type, detail) {
    const step = this.order.history?.findLast((step) => step.type === type && (!detail || step.detail === detail));
    return step ? `by ${step.by} on ${formatTime(step.at)}` : "earlier";
  }

  /**
   * Sends a request for the order, unless the order has changed since the operator saw it.
   * @param {"cancel" | "change" | "payments" | "refunds"} action
   * @param {(version: number) => object} bodyFor
   * @param {() => string} whyNot Returns the reason why the action makes no sense any more, or "".
   * @returns {Promise<Order>}
   */
  async send(action, bodyFor, whyNot) {
    const check = async () => {
      await this.refresh();
      if (this.order.version === this.#seenVersion) return;
      if (whyNot()) throw new Error(whyNot());
      this.#seenVersion = this.order.version;
      throw new Error("The order has just changed, so nothing was done. Read the text above again, and then confirm.");
    };
    await check();
    try {
      return await callApi(apiPath("orders", this.order.id, action), "POST", bodyFor(this.#seenVersion));
    } catch (error) {
      if (codeOf(error) === "order_changed" || codeOf(error) === "wrong_status") await check();
      throw error;
    }
  }
}
