// The state of one buyer's purchase in one sale. Nothing is stored in the browser, because the buyer's orders can
// always be fetched from the door.

/** @import { NewOrder, Order, Sale } from "./doorbuster.js" */
import { Client, Refusal, jittered, sleep } from "./client.js";

const SALE_REFRESH_MS = 3000;
const POLL_INTERVAL_MS = 5000;
const QUEUED_POLL_INTERVAL_MS = 300;

/** @param {Order} order */
export function isInProgress(order) {
  return order.status === "queued" || order.status === "waiting" || order.status === "unpaid";
}

/** @param {Order} order */
export function awaitsPayment(order) {
  const isPaid = order.payments.some((payment) => payment.status !== "partial" && payment.status !== "refund_due");
  return order.status === "unpaid" || (order.status === "confirmed" && order.total_minor > 0 && !isPaid);
}

export class Purchase {
  /** @type {Sale | undefined} */
  sale;
  /** @type {Order[] | undefined} The buyer's orders, oldest first. Undefined until the orders are loaded. */
  orders;
  /** @type {Refusal | undefined} The door's refusal of the buyer's last request. Undefined if there was no refusal. */
  refusal;
  saleNotFound = false;
  signedOut = false;
  reconnecting = false;
  sending = false;
  /** True if the door refused an order because the sale has not started and this buyer has no early access. */
  earlyAccessRefused = false;

  #slug;
  #signal;
  #onChange;
  /** @type {Order | undefined} A copy of the order that was hidden when the buyer went back to choosing items. */
  #dismissed;
  /** @type {(() => Promise<Order>) | undefined} */
  #resend;
  /** @type {Set<string>} The IDs of the orders that are being polled. */
  #polledIds = new Set();
  #loadingOrders = false;
  #ordersLoadedAt = -Infinity;

  /**
   * @param {string} slug
   * @param {import("./doorbuster.js").ClientOptions & {signal: AbortSignal}} options
   * @param {() => void} changed
   */
  constructor(slug, options, changed) {
    const onTrouble = (/** @type {boolean} */ reconnecting) => {
      this.reconnecting = reconnecting;
      changed();
    };
    this.client = new Client({ ...options, onTrouble });
    this.#slug = slug;
    this.#signal = options.signal;
    this.#onChange = changed;
  }

  /**
   * The order to show. A buyer can dismiss (hide) an order to choose items again. A dismissed order is shown again if
   * its status changes, for example after a late payment.
   */
  get order() {
    const latest = this.#latest;
    const isDismissed = latest?.id === this.#dismissed?.id && latest?.status === this.#dismissed?.status;
    return isDismissed ? undefined : latest;
  }

  get #latest() {
    return this.orders?.findLast(isInProgress) ?? this.orders?.at(-1);
  }

  /**
   * The buyer's latest order, if that order must be polled. An order is polled while its status is "queued", "waiting"
   * or "unpaid", or while a payment may still arrive.
   */
  get #orderToPoll() {
    const order = this.#latest;
    if (!order || this.signedOut) return undefined;
    const mayBePaid = this.sale?.state !== "closed" && (order.status === "expired" || awaitsPayment(order));
    return isInProgress(order) || mayBePaid ? order : undefined;
  }

  start() {
    this.#run(() => this.#watchSale());
    this.refresh();
  }

  /** Reloads the buyer's orders, because another tab may have changed them. */
  refresh() {
    const isBeingPolled = this.#orderToPoll && isInProgress(this.#orderToPoll);
    if (!isBeingPolled && performance.now() - this.#ordersLoadedAt > POLL_INTERVAL_MS) {
      this.#run(() => this.#loadOrders());
    }
  }

  /**
   * Places an order. A buyer might submit the same order twice: with a double click, in a second tab, or after a page
   * reload. So the idempotency key is not random, but is built from the ID of the last order that this page knows.
   * Until the page learns of the new order, every attempt sends the same key, and only one order is created.
   * @param {NewOrder} newOrder
   */
  buy(newOrder) {
    if (this.sending || this.order || !this.orders) return;
    const key = `kit-after-${this.orders.at(-1)?.id ?? "none"}`;
    this.#resend = () => this.client.order(this.#slug, newOrder, key);
    this.#submit(this.#resend);
  }

  cancel() {
    const { order } = this;
    if (order && !this.sending) this.#submit(() => this.client.cancel(order));
  }

  chooseAgain() {
    this.#dismissed = this.order;
    this.refusal = undefined;
    this.#onChange();
  }

  /** @param {() => Promise<Order>} send */
  #submit(send) {
    this.sending = true;
    this.refusal = undefined;
    this.#onChange();
    this.#run(async () => {
      try {
        this.#storeOrder(await send());
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        await this.#handleRefusal(error);
      } finally {
        this.sending = false;
      }
    });
  }

  /** @param {Refusal} refusal */
  async #handleRefusal(refusal) {
    const before = this.order?.id;
    if (refusal.code === "idempotency_key_reused" || refusal.code === "limit_reached") await this.#loadOrders();
    if (refusal.code === "price_changed") this.sale = await this.client.sale(this.#slug);
    if (refusal.code === "sale_not_started") this.earlyAccessRefused = true;
    if (refusal.code === "unauthenticated") this.signedOut = true;
    // If the code above reloaded the buyer's orders, it may have found an order that was placed in another browser tab.
    // In that case, show that order instead of the refusal.
    if (this.order?.id === before) this.refusal = refusal;
  }

  /** @param {() => Promise<void>} work */
  async #run(work) {
    try {
      await work();
    } catch (error) {
      if (!this.#signal.aborted) reportError(error);
    }
    this.#onChange();
  }

  async #watchSale() {
    // Shortly before the sale starts, the browser reloads the buyer's orders. That request renews the buyer's token and
    // the cached CORS preflight, so placing an order later needs no extra requests. To spread the load, each browser
    // chooses a random time, 5 to 60 seconds before the start.
    const warmUpLeadMs = 5000 + 55000 * Math.random();
    while (this.sale?.state !== "closed") {
      if (!document.hidden || !this.sale) await this.#loadSale();
      this.#onChange();
      const untilStart = Date.parse(this.sale?.starts_at ?? "") - this.client.now();
      const isNearStart =
        untilStart > 0 && untilStart < warmUpLeadMs && performance.now() - this.#ordersLoadedAt > 60000;
      if (this.sale && (!this.orders || this.signedOut || isNearStart)) this.refresh();
      await sleep(jittered(untilStart > 0 && untilStart < 15000 ? 1000 : SALE_REFRESH_MS), this.#signal);
    }
  }

  async #loadSale() {
    try {
      this.sale = await this.client.sale(this.#slug);
      this.saleNotFound = false;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.sale = undefined;
      this.saleNotFound = true; // The sale may exist, but be hidden until it starts.
    }
  }

  async #loadOrders() {
    if (this.#loadingOrders) return;
    this.#loadingOrders = true;
    try {
      const listed = await this.client.orders(this.#slug);
      this.orders = this.orders?.filter((order) => order.buyer === this.client.buyer) ?? [];
      this.signedOut = false;
      for (const order of listed) this.#storeOrder(order);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The error "sale_not_found" may mean that the sale is hidden until it starts. The buyer has no orders in such a
      // sale yet, so use an empty list.
      if (error.code === "sale_not_found") this.orders ??= [];
      this.signedOut = error.code === "unauthenticated";
      this.refusal = error.code === "forbidden" ? error : this.refusal;
    } finally {
      this.#loadingOrders = false;
      this.#ordersLoadedAt = performance.now();
    }
  }

  /**
   * Stores an order from a response, and starts polling if needed. A door may briefly return an older version of an
   * order, so an older version never replaces a newer one.
   * @param {Order} order
   */
  #storeOrder(order) {
    const orders = (this.orders ??= []);
    const known = orders.findIndex((other) => other.id === order.id);
    if (known < 0) {
      orders.push(order);
    } else if (order.version >= orders[known].version) {
      orders[known] = order;
    }
    const id = this.#orderToPoll?.id;
    if (id && !this.#polledIds.has(id)) this.#run(() => this.#pollWhileNeeded(id));
  }

  /** @param {string} id */
  async #pollWhileNeeded(id) {
    this.#polledIds.add(id);
    try {
      // The caller may be in a loop that adds several orders to `this.orders`. Sleeping for 0 ms lets that loop finish
      // before the polling starts.
      await sleep(0, this.#signal);
      for (let order = this.#orderToPoll; order?.id === id; order = this.#orderToPoll) {
        const interval = sleep(order.status === "queued" ? QUEUED_POLL_INTERVAL_MS : POLL_INTERVAL_MS, this.#signal);
        await Promise.all([this.#poll(order), interval]);
      }
    } finally {
      this.#polledIds.delete(id);
    }
  }

  /** @param {Order} order */
  async #poll(order) {
    // `order.ahead` is the number of orders before this order on the waiting list. Only the response to a long poll
    // contains that number, and the door normally delays the response until the order changes. If `order.ahead` is
    // missing, send an older `version` in the poll. The door then treats the order as changed, and responds at once.
    const lacksAhead = order.status === "waiting" && order.ahead === undefined && (!order.lot || order.place);
    try {
      this.#storeOrder(await this.client.poll(lacksAhead ? { id: order.id, version: order.version - 1 } : order));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.signedOut = error.code === "unauthenticated";
      if (order.buyer !== this.client.buyer) this.orders = undefined; // A different buyer has signed in.
      await sleep(jittered(1000), this.#signal);
      const isLost = error.code === "order_not_found" && order.status === "queued";
      if (isLost && this.orders) await this.#resendLostOrder(order);
    }
    this.#onChange();
  }

  /**
   * Sends the order request again, because the order was lost. An order is lost if the door accepted it (status
   * "queued"), but later answers a poll with "order_not_found". If the repeated request fails, the order is removed
   * from the page.
   * @param {Order} lost
   */
  async #resendLostOrder(lost) {
    try {
      if (!this.#resend) throw new Refusal({ code: "order_not_found", detail: "the order was not accepted" });
      this.#storeOrder(await this.#resend());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.orders = this.orders?.filter((order) => order.id !== lost.id);
      this.refusal = error;
    }
  }
}
