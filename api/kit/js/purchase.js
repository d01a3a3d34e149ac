// One buyer's way through one sale. It keeps nothing in the browser: the door knows the buyer's orders.

/** @import { NewOrder, Order, Sale } from "./doorbuster.js" */
import { Client, Refusal, jittered, sleep } from "./client.js";

const PAGE_PAUSE_MS = 3000;
const POLL_GAP_MS = 5000;
const QUEUED_POLL_GAP_MS = 300;

/** @param {Order} order */
export function isUnderWay(order) {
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
  /** @type {Order[] | undefined} The buyer's, oldest first, once they are known. */
  orders;
  /** @type {Refusal | undefined} Of what the buyer has last asked for. */
  refusal;
  missing = false;
  signedOut = false;
  troubled = false;
  sending = false;
  /** The buyer has been turned away from the members' early start. */
  tooEarly = false;

  #slug;
  #signal;
  #changed;
  /** @type {Order | undefined} An order that the buyer has finished with, as it was then. */
  #leftBehind;
  /** @type {(() => Promise<Order>) | undefined} */
  #sendAgain;
  /** @type {Set<string>} The ids of the orders that are being polled. */
  #followed = new Set();
  #listing = false;
  #listedAt = -Infinity;

  /**
   * @param {string} slug
   * @param {import("./doorbuster.js").ClientOptions & {signal: AbortSignal}} options
   * @param {() => void} changed
   */
  constructor(slug, options, changed) {
    const onTrouble = (/** @type {boolean} */ troubled) => {
      this.troubled = troubled;
      changed();
    };
    this.client = new Client({ ...options, onTrouble });
    this.#slug = slug;
    this.#signal = options.signal;
    this.#changed = changed;
  }

  /** The order to show. One that was left behind comes back if a late payment confirms it. */
  get order() {
    const latest = this.#latest;
    const isLeftBehind = latest?.id === this.#leftBehind?.id && latest?.status === this.#leftBehind?.status;
    return isLeftBehind ? undefined : latest;
  }

  get #latest() {
    return this.orders?.findLast(isUnderWay) ?? this.orders?.at(-1);
  }

  /** The order to poll: the latest, for as long as the line or a payment may change it. */
  get #awaited() {
    const order = this.#latest;
    if (!order || this.signedOut) return undefined;
    const mayBePaid = this.sale?.state !== "closed" && (order.status === "expired" || awaitsPayment(order));
    return isUnderWay(order) || mayBePaid ? order : undefined;
  }

  start() {
    this.#run(() => this.#watchSale());
    this.refresh();
  }

  /** Reads the buyer's orders again, since another tab may have changed them. */
  refresh() {
    const isKeptUp = this.#awaited && isUnderWay(this.#awaited);
    if (!isKeptUp && performance.now() - this.#listedAt > POLL_GAP_MS) this.#run(() => this.#list());
  }

  /**
   * The key names the order that this one follows. So every click, tab and reload that starts from the same
   * state sends the same key, and they make one order between them.
   * @param {NewOrder} wanted
   */
  buy(wanted) {
    if (this.sending || this.order || !this.orders) return;
    const key = `kit-after-${this.orders.at(-1)?.id ?? "none"}`;
    this.#sendAgain = () => this.client.order(this.#slug, wanted, key);
    this.#act(this.#sendAgain);
  }

  cancel() {
    const { order } = this;
    if (order && !this.sending) this.#act(() => this.client.cancel(order));
  }

  chooseAgain() {
    this.#leftBehind = this.order;
    this.refusal = undefined;
    this.#changed();
  }

  /** @param {() => Promise<Order>} send */
  #act(send) {
    this.sending = true;
    this.refusal = undefined;
    this.#changed();
    this.#run(async () => {
      try {
        this.#note(await send());
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        await this.#takeRefusal(error);
      } finally {
        this.sending = false;
      }
    });
  }

  /** @param {Refusal} refusal */
  async #takeRefusal(refusal) {
    const before = this.order?.id;
    if (refusal.code === "idempotency_key_reused" || refusal.code === "limit_reached") await this.#list();
    if (refusal.code === "price_changed") this.sale = await this.client.sale(this.#slug);
    if (refusal.code === "sale_not_started") this.tooEarly = true;
    if (refusal.code === "unauthenticated") this.signedOut = true;
    if (this.order?.id === before) this.refusal = refusal; // otherwise another tab has ordered, which is now shown
  }

  /** @param {() => Promise<void>} work */
  async #run(work) {
    try {
      await work();
    } catch (error) {
      if (!this.#signal.aborted) reportError(error);
    }
    this.#changed();
  }

  async #watchSale() {
    // The buyers' browsers renew their tokens and preflights each at its own time, shortly before the start.
    const lead = 5000 + 55000 * Math.random();
    while (this.sale?.state !== "closed") {
      if (!document.hidden || !this.sale) await this.#loadSale();
      this.#changed();
      const untilStart = Date.parse(this.sale?.starts_at ?? "") - this.client.now();
      const isNearStart = untilStart > 0 && untilStart < lead && performance.now() - this.#listedAt > 60000;
      if (this.sale && (!this.orders || this.signedOut || isNearStart)) this.refresh();
      await sleep(jittered(untilStart > 0 && untilStart < 15000 ? 1000 : PAGE_PAUSE_MS), this.#signal);
    }
  }

  async #loadSale() {
    try {
      this.sale = await this.client.sale(this.#slug);
      this.missing = false;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.sale = undefined;
      this.missing = true; // it may be hidden until its start
    }
  }

  async #list() {
    if (this.#listing) return;
    this.#listing = true;
    try {
      const listed = await this.client.orders(this.#slug);
      this.orders = this.orders?.filter((order) => order.buyer === this.client.buyer) ?? [];
      this.signedOut = false;
      for (const order of listed) this.#note(order);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.code === "sale_not_found") this.orders ??= []; // it is hidden, and so the buyer has none
      this.signedOut = error.code === "unauthenticated";
      this.refusal = error.code === "forbidden" ? error : this.refusal;
    } finally {
      this.#listing = false;
      this.#listedAt = performance.now();
    }
  }

  /**
   * Keeps the highest version, since a door may show an older one for a moment.
   * @param {Order} order
   */
  #note(order) {
    const orders = (this.orders ??= []);
    const known = orders.findIndex((other) => other.id === order.id);
    if (known < 0) {
      orders.push(order);
    } else if (order.version >= orders[known].version) {
      orders[known] = order;
    }
    const id = this.#awaited?.id;
    if (id && !this.#followed.has(id)) this.#run(() => this.#follow(id));
  }

  /** @param {string} id */
  async #follow(id) {
    this.#followed.add(id);
    try {
      await sleep(0, this.#signal); // until all of a list has been noted
      for (let order = this.#awaited; order?.id === id; order = this.#awaited) {
        const gap = sleep(order.status === "queued" ? QUEUED_POLL_GAP_MS : POLL_GAP_MS, this.#signal);
        await Promise.all([this.#poll(order), gap]);
      }
    } finally {
      this.#followed.delete(id);
    }
  }

  /** @param {Order} order */
  async #poll(order) {
    // Only a poll says how many are ahead, so the first of a waiting order does not wait for a change.
    const lacksAhead = order.status === "waiting" && order.ahead === undefined && (!order.lot || order.place);
    try {
      this.#note(await this.client.poll(lacksAhead ? { id: order.id, version: order.version - 1 } : order));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.signedOut = error.code === "unauthenticated";
      if (order.buyer !== this.client.buyer) this.orders = undefined; // the renewed token is another customer's
      await sleep(jittered(1000), this.#signal);
      const isLost = error.code === "order_not_found" && order.status === "queued";
      if (isLost && this.orders) await this.#replace(order);
    }
    this.#changed();
  }

  /**
   * Sends an order again that the door has forgotten.
   * @param {Order} lost
   */
  async #replace(lost) {
    try {
      if (!this.#sendAgain) throw new Refusal({ code: "order_not_found", detail: "the order was not accepted" });
      this.#note(await this.#sendAgain());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.orders = this.orders?.filter((order) => order.id !== lost.id);
      this.refusal = error;
    }
  }
}
