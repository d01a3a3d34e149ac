// What the kit knows about one sale and one buyer: the sale's page, the buyer's orders, and the outcome of the buyer's
// last request. This class keeps that data fresh, and contains no texts.

/** @import { ClientOptions, NewOrder, Order, Sale } from "./doorbuster.js" */
import { Client, Refusal, jittered, sleep } from "./client.js";
import { awaitsPayment, byUrgency, canStillChange, isInProgress, itemOf, seemsNotDrawn } from "./facts.js";
import { OrderPolls } from "./order-polls.js";

const SALE_REFRESH_MS = 3000;
const LIST_REFRESH_MS = 5000;
const PAGE_CACHE_MS = 2000; // A cache may return a sale page that is this old.
const OUTCOME_SHOWN_MS = 30000;

/**
 * Why the buyer's last request did nothing. The code is the door's error code, or "otherTab".
 * @typedef {{code: string, sku?: string, availability?: string}} Outcome
 */

export class Purchase {
  /** @type {Sale | undefined} */
  sale;
  /** @type {Order[] | undefined} The buyer's orders, oldest first. Undefined until the orders are loaded. */
  orders;
  /** @type {Set<string>} The IDs of the orders that still waited after the draw had given out their items. */
  notDrawn = new Set();
  saleNotFound = false;
  /** @type {"unauthenticated" | "forbidden" | undefined} Why the door does not accept the buyer's token. */
  tokenProblem;
  reconnecting = false;
  sending = false;
  /** True after an error in a script, which no retry can mend. */
  broken = false;

  #slug;
  #signal;
  #onChange;
  #polls;
  /** @type {(Outcome & {at: number}) | undefined} */
  #outcome;
  /** @type {Map<string, () => Promise<Order>>} For each order from this page, the function that sends it again. */
  #resends = new Map();
  /** @type {Promise<void> | undefined} */
  #loadingOrders;
  #ordersLoadedAt = -Infinity;
  #saleRequestedAt = -Infinity;

  /**
   * @param {string} slug
   * @param {ClientOptions & {signal: AbortSignal}} options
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
    this.#polls = new OrderPolls((order) => this.#poll(order), options.signal);
  }

  /**
   * The outcome of the buyer's last request, while that outcome is the best information that the kit has. The sale's
   * page also shows whether the sale is open and which items are left. A newer page therefore replaces such a refusal.
   * @returns {Outcome | undefined}
   */
  get outcome() {
    const outcome = this.#outcome;
    if (!outcome || performance.now() > outcome.at + OUTCOME_SHOWN_MS) return undefined;
    const item = this.sale && itemOf(outcome.sku ?? "", this.sale);
    const isGone = outcome.availability !== "in_stock" || item?.availability !== "in_stock";
    const noneIsLeft = outcome.code === "sold_out" && isGone && !this.sale?.waiting_list;
    const isOnThePage = noneIsLeft || outcome.code.startsWith("sale_");
    return isOnThePage && this.#saleRequestedAt > outcome.at + PAGE_CACHE_MS ? undefined : outcome;
  }

  forgetOutcome() {
    this.#outcome = undefined;
  }

  start() {
    this.#run(() => this.client.syncClock());
    this.#run(() => this.#watchSale());
    this.#run(() => this.#watchOrders());
  }

  /** Call this when the buyer returns to the tab. The device may have slept, or another customer may have signed in. */
  resume() {
    if (performance.now() - this.#ordersLoadedAt < 1000) return;
    this.client.forgetToken();
    this.#run(() => this.#loadSale());
    this.#run(() => this.#warmUp());
  }

  /**
   * Places an order. A buyer might submit the same order twice: with a double click, in a second tab, or after a page
   * reload. So the idempotency key is not random, but is built from the ID of the last order that this page knows.
   * Until the page learns of the new order, every attempt sends the same key, and only one order is created.
   * @param {NewOrder} newOrder
   * @returns {Promise<Order | undefined>} The order, unless nothing new was ordered.
   */
  buy(newOrder) {
    const key = `kit-after-${this.orders?.at(-1)?.id ?? "none"}`;
    const send = () => this.client.order(this.#slug, newOrder, key);
    const pressedAt = this.client.now();
    return this.#submit(async () => {
      const order = await send();
      if (order.status !== "queued" && Date.parse(order.created_at) < pressedAt) {
        throw new Refusal({ code: "idempotency_key_reused", detail: "the order existed before the buyer pressed" });
      }
      this.#resends.set(order.id, send);
      return order;
    });
  }

  /** @param {Order} order */
  cancel(order) {
    return this.#submit(() => this.client.cancel(order));
  }

  /** @param {() => Promise<Order>} send */
  async #submit(send) {
    if (this.sending) return undefined;
    this.sending = true;
    this.forgetOutcome();
    this.#onChange();
    /** @type {Order | undefined} */
    let order;
    await this.#run(async () => {
      try {
        order = await send();
        this.#storeOrder(order);
      } catch (error) {
        await this.#handleRefusal(error);
      }
    });
    this.sending = false;
    return order;
  }

  /** @param {unknown} refusal */
  async #handleRefusal(refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    const { code, sku, availability } = refusal;
    const isKeyUsed = code === "idempotency_key_reused";
    if (code === "unauthenticated") return this.#refuseToken(code);
    if (isKeyUsed || code === "limit_reached" || code === "wrong_status") {
      await this.#loadingOrders; // A list that was requested earlier may not contain the other tab's order.
      await this.#loadOrders();
    }
    if (code === "price_changed" || code === "item_not_found") await this.#loadSale();
    this.#outcome = { code: isKeyUsed ? "otherTab" : code, sku, availability, at: performance.now() };
  }

  /** @param {"unauthenticated" | "forbidden"} problem */
  #refuseToken(problem) {
    this.tokenProblem = problem;
    this.orders = undefined;
  }

  /** @param {() => Promise<void>} work */
  async #run(work) {
    try {
      await work();
    } catch (error) {
      if (this.#signal.aborted) return;
      this.broken = true;
      reportError(error);
    }
    this.#changed();
  }

  #changed() {
    for (const poll of this.#polls.start(this.#ordersToPoll())) this.#run(() => poll);
    this.#onChange();
  }

  /** Returns the orders that are in progress. If there are none, it returns the latest order that may still be paid. */
  #ordersToPoll() {
    /** @type {Order[]} */
    const orders = this.orders ?? [];
    const inProgress = byUrgency(orders.filter(isInProgress));
    if (inProgress.length > 0 || this.sale?.state === "closed") return inProgress;
    return orders.slice(-1).filter((order) => order.status === "expired" || awaitsPayment(order));
  }

  async #watchSale() {
    // To spread the load, each browser warms up at a random time, 5 to 60 seconds before the start.
    const warmUpLeadMs = 5000 + 55000 * Math.random();
    while (this.sale?.state !== "closed") {
      if (!document.hidden || !this.sale) await this.#loadSale();
      this.#changed();
      await this.#run(() => this.#confirmDrawResult());
      const starts = [this.sale?.early_starts_at, this.sale?.starts_at].map((time) => Date.parse(time ?? ""));
      const untilStart = Math.min(...starts.map((time) => time - this.client.now()).filter((left) => left > 0));
      const needsWarmUp = untilStart < warmUpLeadMs && performance.now() - this.#ordersLoadedAt > 60000;
      if (needsWarmUp) this.#run(() => this.#warmUp());
      await sleep(jittered(untilStart < 15000 ? 1000 : SALE_REFRESH_MS), this.#signal);
    }
  }

  /**
   * Reads the door's clock and the buyer's orders again. Reading the orders also renews the buyer's token and the
   * cached CORS preflight, so placing an order later needs no extra requests.
   */
  async #warmUp() {
    await Promise.all([this.client.syncClock(), this.#loadOrders()]);
  }

  async #loadSale() {
    const requestedAt = performance.now();
    try {
      this.sale = await this.client.sale(this.#slug);
      this.saleNotFound = false;
      this.#saleRequestedAt = requestedAt;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.sale = undefined;
      this.saleNotFound = true; // The sale may exist, but be hidden until it starts.
    }
  }

  /** Reloads the list of orders while it contains orders that can change, but that have no long poll. */
  async #watchOrders() {
    for (;;) {
      const toPoll = this.#ordersToPoll();
      const takeTurns = toPoll.length > OrderPolls.capacity;
      const mayChange = !this.orders || this.orders.some((order) => canStillChange(order) && !toPoll.includes(order));
      const isFirst = this.#ordersLoadedAt === -Infinity;
      if (isFirst || takeTurns || (mayChange && !document.hidden)) await this.#run(() => this.#loadOrders());
      await sleep(jittered(this.sale?.state === "closed" ? 4 * LIST_REFRESH_MS : LIST_REFRESH_MS), this.#signal);
    }
  }

  #loadOrders() {
    this.#loadingOrders ??= this.#fetchOrders().finally(() => {
      this.#loadingOrders = undefined;
      this.#ordersLoadedAt = performance.now();
    });
    return this.#loadingOrders;
  }

  async #fetchOrders() {
    const isOwn = (/** @type {Order} */ order) => order.buyer === this.client.buyer;
    try {
      const listed = await this.client.orders(this.#slug);
      const known = new Map(this.orders?.map((order) => [order.id, order]));
      // A listed order has no position on the waiting list. So keep the known order, unless the listed one is newer.
      const merged = listed.map((order) => {
        const old = known.get(order.id);
        known.delete(order.id);
        if (old && old.status !== order.status && old.version < order.version) this.forgetOutcome();
        return old && old.version >= order.version ? old : order;
      });
      this.orders = [...merged, ...[...known.values()].filter(isOwn)];
      this.tokenProblem = undefined;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.code === "unauthenticated" || error.code === "forbidden") return this.#refuseToken(error.code);
      // The sale may be hidden until it starts. The buyer then had no orders when this request was sent.
      if (error.code === "sale_not_found") this.orders = this.orders?.filter(isOwn) ?? [];
      this.tokenProblem = undefined;
    }
  }

  /**
   * Stores an order from a response. A door may briefly return an older version of an order, so an older version never
   * replaces a newer one.
   * @param {Order} order
   */
  #storeOrder(order) {
    const { orders, sale } = this;
    if (!orders || order.buyer !== this.client.buyer) return;
    const i = orders.findIndex((other) => other.id === order.id);
    if (i >= 0 && order.version < orders[i].version) return;
    if (i >= 0 && order.status !== orders[i].status) this.forgetOutcome();
    orders[i < 0 ? orders.length : i] = order;
    // If an operator has made the draw early, the sale's page still shows a countdown to the draw.
    if (order.place && this.client.now() < Date.parse(sale?.draw_at ?? "")) this.#run(() => this.#loadSale());
    // A winner's order also waits for a moment after it has got its place. So the order has lost only if the door says
    // that the order still waits, after the sale's page has shown that the items are gone.
    if (sale && seemsNotDrawn(order, sale)) this.notDrawn.add(order.id);
  }

  /** Asks the door at once about an order that seems to have lost the draw, because its long poll may take 12 s. */
  async #confirmDrawResult() {
    const { sale } = this;
    const order = sale && this.orders?.find((order) => seemsNotDrawn(order, sale) && !this.notDrawn.has(order.id));
    if (order) await this.#poll(order, true);
  }

  /** @param {Order} order */
  async #poll(order, atOnce = false) {
    // Only the response to a poll contains `ahead`, and the door normally delays the response until the order changes.
    // If `ahead` is missing, send an older `version`. The door then treats the order as changed, and responds at once.
    const lacksAhead = order.status === "waiting" && order.ahead === undefined && (!order.lot || order.place);
    try {
      const polled = await this.client.poll({ id: order.id, version: order.version - (atOnce || lacksAhead ? 1 : 0) });
      this.#storeOrder(polled);
      return polled.version > order.version;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await sleep(jittered(1000), this.#signal);
      const isLost = error.code === "order_not_found" && order.status === "queued" && order.buyer === this.client.buyer;
      await (isLost ? this.#resendLostOrder(order) : this.#loadOrders());
      return false;
    } finally {
      this.#onChange();
    }
  }

  /**
   * Sends the order request again, because the order was lost. An order is lost if the door accepted it (status
   * "queued"), but later answers a poll with "order_not_found". If the repeated request fails, the order is removed
   * from the page.
   * @param {Order} lost
   */
  async #resendLostOrder(lost) {
    try {
      const resend = this.#resends.get(lost.id);
      if (!resend) throw new Refusal({ code: "order_not_found", detail: "the order was not accepted" });
      this.#storeOrder(await resend());
    } catch (error) {
      this.orders = this.orders?.filter((order) => order.id !== lost.id);
      await this.#handleRefusal(error);
    }
  }
}
