// Keeps long polls open for the orders that may change soon.

/** @import { Order } from "./doorbuster.js" */
import { sleep } from "./client.js";

const POLL_INTERVAL_MS = 5000;
const QUICK_POLL_INTERVAL_MS = 300;

export class OrderPolls {
  /** @type {Set<string>} The IDs of the orders that are being polled. */
  #running = new Set();
  /** @type {Map<string, number>} */
  #startedAt = new Map();
  #poll;
  #signal;

  /**
   * @param {(order: Order) => Promise<boolean>} poll Polls the order once, and reports whether the order has changed.
   * @param {AbortSignal} signal
   */
  constructor(poll, signal) {
    this.#poll = poll;
    this.#signal = signal;
  }

  /** A browser opens only six connections to one server for all of its tabs, so few polls may be open at once. */
  static get capacity() {
    return document.hidden ? 1 : 2;
  }

  /**
   * Starts the polls for which there is room. If there are too many orders, the orders take turns. A queued order does
   * not wait for its turn, because the door responds to its poll quickly.
   * @param {Order[]} orders
   * @returns {Promise<void>[]} Each promise resolves when the next poll may start.
   */
  start(orders) {
    const lastTurn = (/** @type {Order} */ order) => this.#startedAt.get(order.id) ?? 0;
    const idle = orders.filter((order) => !this.#running.has(order.id)).sort((a, b) => lastTurn(a) - lastTurn(b));
    const hasRoom = (/** @type {Order} */ order) =>
      order.status === "queued" || this.#running.size < OrderPolls.capacity;
    return idle.flatMap((order) => (hasRoom(order) ? [this.#run(order)] : []));
  }

  /** @param {Order} order */
  async #run(order) {
    const startedAt = performance.now();
    this.#running.add(order.id);
    this.#startedAt.set(order.id, startedAt);
    let isQuick = false;
    try {
      isQuick = (await this.#poll(order)) || order.status === "queued";
    } finally {
      const interval = isQuick ? QUICK_POLL_INTERVAL_MS : POLL_INTERVAL_MS;
      await sleep(startedAt + interval - performance.now(), this.#signal);
      this.#running.delete(order.id);
    }
  }
}
