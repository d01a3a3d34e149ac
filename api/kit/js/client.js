// The HTTP client for the door. It retries failed requests, renews the buyer's token, and tracks the door's clock.

/** @import { ClientOptions, NewOrder, Order, Sale } from "./doorbuster.js" */

const RESPONSE_TIMEOUT_MS = 10000;
const POLL_SECONDS = 12; // Several proxies end a request after 15 s.
// If a long poll fails after it has waited this long, a proxy has probably ended the poll.
const CUT_POLL_MS = 4000;
const MAX_BACKOFF_MS = 15000;
const TOKEN_MARGIN_MS = 90000;
const SLOW_CLOCK_READING_MS = 100;

export class Refusal extends Error {
  /** @param {{code: string, detail: string, availability?: string, sku?: string}} problem */
  constructor(problem) {
    super(problem.detail);
    this.code = problem.code;
    this.availability = problem.availability;
    this.sku = problem.sku;
  }
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    setTimeout(() => {
      signal.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
  });
}

/**
 * Multiplies a delay by a random factor between 1 and 2. This jitter prevents many browsers from sending their requests
 * at the same moment.
 * @param {number} milliseconds
 */
export function jittered(milliseconds) {
  return milliseconds * (1 + Math.random());
}

/**
 * @param {string | null | undefined} token
 * @returns {{sub?: string, exp?: number, scope?: string | string[], scp?: string | string[]}}
 */
export function decodeClaims(token) {
  try {
    const claims = atob(String(token).split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(claims, (byte) => byte.charCodeAt(0))));
  } catch {
    return {}; // The door will reject the malformed token and give the reason.
  }
}

/**
 * Returns the door's URL without a trailing slash. The default is the server that this module was loaded from.
 * @param {string | null | undefined} configured
 */
export function doorUrl(configured) {
  return (configured ?? new URL("..", import.meta.url).href).replace(/\/$/, "");
}

/** A request got no usable response, so its outcome is unknown. The client retries such a request. */
class NoResponse extends Error {
  retryAfterMs = 0;
}

/** @returns {never} */
function noResponse() {
  throw new NoResponse();
}

export class Client {
  #door;
  #signal;
  #options;
  /** @type {string | undefined} */
  #token;
  #tokenIsStale = false;
  /** The door's time minus performance.now(), in milliseconds. */
  #clockOffset = -Infinity;
  #hasExactClock = false;
  #failingRequests = 0;
  // Chromium delays a request while another tab waits for the same URL. So each client's long polls have their own URL.
  #tab = Math.random().toString(36).slice(2, 8);

  /** @param {ClientOptions} options */
  constructor(options = {}) {
    this.#door = doorUrl(options.door);
    this.#signal = options.signal ?? new AbortController().signal;
    this.#options = options;
  }

  /** The ID of the buyer that the current token belongs to. */
  get buyer() {
    return decodeClaims(this.#token).sub;
  }

  now() {
    return this.#clockOffset === -Infinity ? Date.now() : performance.now() + this.#clockOffset;
  }

  /** @param {string} scope */
  hasScope(scope) {
    const claims = decodeClaims(this.#token);
    return [claims.scope ?? [], claims.scp ?? []].flat().join(" ").split(/\s+/).includes(scope);
  }

  forgetToken() {
    this.#tokenIsStale = true;
  }

  /**
   * Reads the door's clock. The time in a response is already old when the response arrives, so the estimate is never
   * ahead of the door's clock. After a slow response, the clock is read once more.
   */
  async syncClock() {
    let offset = -Infinity;
    for (let attempt = 0; attempt < 2; attempt++) {
      const sentAt = performance.now();
      try {
        /** @type {{now: string}} */
        const { now } = await this.#sendOnce("time", {}, RESPONSE_TIMEOUT_MS);
        offset = Math.max(offset, Date.parse(now) - performance.now());
      } catch (error) {
        if (error instanceof NoResponse || error instanceof Refusal) return;
        throw error;
      }
      this.#clockOffset = offset;
      this.#hasExactClock = true;
      if (performance.now() - sentAt < SLOW_CLOCK_READING_MS) return;
    }
  }

  /**
   * Fetches a sale. The first request has no token, so that a CDN can answer it from its cache. A sale may be hidden
   * from the public, but visible to a buyer who has early access. So if the first request is refused, this method tries
   * again with the buyer's token.
   * @param {string} slug
   * @returns {Promise<Sale>}
   */
  async sale(slug) {
    const path = `sales/${encodeURIComponent(slug)}`;
    // A CDN may tell the browser to keep the page for hours. With "no-cache", the browser always asks for changes.
    const request = { cache: /** @type {const} */ ("no-cache") };
    try {
      return await this.#send(path, request, false);
    } catch (error) {
      if (!(error instanceof Refusal) || !this.#token) throw error;
      return await this.#send(path, request);
    }
  }

  /**
   * Lists the buyer's orders. This request deliberately uses the same URL and headers as the request for placing an
   * order. So the browser can cache one CORS preflight for both requests, and needs no new preflight when the buyer
   * places an order.
   * @param {string} slug
   * @returns {Promise<Order[]>}
   */
  async orders(slug) {
    const headers = { "Content-Type": "application/json", "Idempotency-Key": "none" };
    /** @type {{orders: Order[]}} */
    const answer = await this.#send(`sales/${encodeURIComponent(slug)}/orders`, { headers });
    // A cache that is configured wrongly could return the orders of another buyer.
    return answer.orders.filter((order) => order.buyer === this.buyer);
  }

  /**
   * @param {string} slug
   * @param {NewOrder} order
   * @param {string} key
   * @returns {Promise<Order>}
   */
  order(slug, order, key) {
    const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
    const request = { method: "POST", headers, body: JSON.stringify(order) };
    return this.#send(`sales/${encodeURIComponent(slug)}/orders`, request);
  }

  /**
   * @param {Pick<Order, "id" | "version">} order
   * @returns {Promise<Order>}
   */
  poll(order) {
    const headers = { Prefer: `wait=${POLL_SECONDS}` };
    return this.#send(`orders/${order.id}?after=${order.version}&tab=${this.#tab}`, { headers });
  }

  /**
   * @param {Pick<Order, "id">} order
   * @returns {Promise<Order>}
   */
  cancel(order) {
    return this.#send(`orders/${order.id}/cancel`, { method: "POST" });
  }

  /**
   * @template T
   * @param {string} path
   * @param {{method?: string, body?: string, headers?: Record<string, string>, cache?: RequestCache}} request
   * @returns {Promise<T>}
   */
  async #send(path, request, withToken = true) {
    let isLongPoll = Boolean(request.headers?.Prefer);
    let backoff = isLongPoll ? 5000 : 500;
    let failed = false;
    let mayRenew = true;
    try {
      for (;;) {
        const sentAt = performance.now();
        try {
          const headers = { ...request.headers };
          if (!isLongPoll) delete headers.Prefer;
          if (withToken) headers.Authorization = `Bearer ${await this.#currentToken()}`;
          const timeout = RESPONSE_TIMEOUT_MS + (isLongPoll ? 1000 * POLL_SECONDS : 0);
          return await this.#sendOnce(path, { ...request, headers }, timeout);
        } catch (error) {
          if (error instanceof Refusal && error.code === "unauthenticated" && mayRenew && this.#token) {
            this.forgetToken();
            mayRenew = false;
            continue;
          }
          // A refusal from the door is final, and an error in a script would only happen again.
          if (!(error instanceof NoResponse)) throw error;
          backoff = Math.max(backoff, error.retryAfterMs);
        }
        this.#signal.throwIfAborted();
        // Repeat a long poll without the wait, so that we learn at once whether the door is reachable.
        const wasCut = isLongPoll && performance.now() - sentAt > CUT_POLL_MS;
        isLongPoll = false;
        if (wasCut) {
          await sleep(jittered(1000), this.#signal);
          continue;
        }
        if (!failed) this.#countFailingRequests(1);
        failed = true;
        mayRenew = true;
        await sleep(jittered(backoff), this.#signal);
        backoff = Math.min(2 * backoff, MAX_BACKOFF_MS);
      }
    } finally {
      if (failed) this.#countFailingRequests(-1);
    }
  }

  /**
   * @template T
   * @param {string} path
   * @param {RequestInit} options
   * @param {number} timeoutMs
   * @returns {Promise<T>}
   */
  async #sendOnce(path, options, timeoutMs) {
    this.#signal.throwIfAborted();
    // AbortSignal.any() would be shorter, but Safari has that method only since version 17.4.
    const controller = new AbortController();
    const request = new Request(`${this.#door}/v1/${path}`, { ...options, signal: controller.signal });
    const abort = () => controller.abort();
    const timer = setTimeout(abort, timeoutMs);
    this.#signal.addEventListener("abort", abort);
    try {
      const response = await fetch(request).catch(noResponse);
      this.#estimateClock(response);
      if (response.status >= 500 || response.status === 429 || response.status === 408) {
        throw Object.assign(new NoResponse(), {
          retryAfterMs: 1000 * Number(response.headers.get("Retry-After")) || 0,
        });
      }
      const body = await response.json().catch(noResponse);
      if (response.ok) return body;
      if (response.status === 401) body.code = "unauthenticated";
      throw body?.code ? new Refusal(body) : new NoResponse(); // A proxy's error has no code.
    } finally {
      clearTimeout(timer);
      this.#signal.removeEventListener("abort", abort);
    }
  }

  /** @param {number} change */
  #countFailingRequests(change) {
    this.#failingRequests += change;
    this.#options.onTrouble?.(this.#failingRequests > 0);
  }

  async #currentToken() {
    const source = this.#options.token;
    const expiresSoon = 1000 * (decodeClaims(this.#token).exp ?? 0) < this.now() + TOKEN_MARGIN_MS;
    if (this.#tokenIsStale || expiresSoon) {
      try {
        this.#token = typeof source === "function" ? await source() : source;
      } catch (error) {
        // A TypeError may be a bug too, but fetch() also throws that error when the network fails.
        if (error instanceof ReferenceError || error instanceof SyntaxError || error instanceof Refusal) throw error;
        console.warn("Doorbuster could not get the buyer's token, and will try again.", error);
        noResponse();
      }
      this.#tokenIsStale = false;
    }
    if (!this.#token) throw new Refusal({ code: "unauthenticated", detail: "nobody is signed in" });
    return this.#token;
  }

  /**
   * Estimates the door's clock from a response's Date header, until syncClock() has read the exact time. The header's
   * time is rounded down to a whole second, and the response may come from a cache. So the header's time can be too
   * early, but never too late.
   * @param {Response} response
   */
  #estimateClock(response) {
    const date = Date.parse(response.headers.get("Date") ?? "");
    if (date && !this.#hasExactClock) this.#clockOffset = Math.max(this.#clockOffset, date - performance.now());
  }
}
