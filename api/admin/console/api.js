// @ts-check
// The admin API. The browser adds the key, which it asked for as a password.

/** @typedef {number | string} Minor An amount; as text if a number would round it. */

/**
 * @typedef {object} Item
 * @property {string} sku
 * @property {string} name
 * @property {number} price_minor
 * @property {number} limit_per_buyer
 * @property {boolean} paused
 * @property {number} stock
 * @property {number} available
 * @property {number} unpaid
 * @property {number} confirmed
 * @property {number} waiting
 * @property {string[]} [pools]
 */

/**
 * @typedef {object} Pool
 * @property {string} name
 * @property {number} stock
 * @property {number} available
 * @property {number} unpaid
 * @property {number} confirmed
 */

/**
 * @typedef {object} Totals
 * @property {number} waiting
 * @property {number} unpaid
 * @property {number} confirmed
 * @property {number} expired
 * @property {number} cancelled
 * @property {number} failed
 * @property {Minor} confirmed_minor
 * @property {Minor} takings_minor
 * @property {Minor} partial_minor
 * @property {Minor} discount_minor
 * @property {Minor} refund_due_minor
 * @property {Minor} refunded_minor
 */

/**
 * @typedef {object} Draw
 * @property {"pending" | "placing" | "drawn" | "void"} state
 * @property {string} draw_at
 * @property {string} commitment
 * @property {string} [secret]
 * @property {string} [list_sha256]
 * @property {number} [lots]
 */

/**
 * @typedef {object} Settings
 * @property {string} slug
 * @property {string} title
 * @property {string} currency
 * @property {string} starts_at
 * @property {string} ends_at
 * @property {string} [draw_at]
 * @property {string} [early_starts_at]
 * @property {string} [early_scope]
 * @property {number} limit_per_buyer
 * @property {number} payment_window_seconds
 * @property {number} payment_grace_seconds
 * @property {number} max_lines
 * @property {boolean} [waiting_list]
 * @property {boolean} [show_stock]
 * @property {boolean} [hidden]
 * @property {boolean} [buyer_metadata]
 */

/**
 * @typedef {object} NewItem
 * @property {string} sku
 * @property {string} [name]
 * @property {number} price_minor
 * @property {number} stock
 * @property {number} [limit_per_buyer]
 * @property {boolean} [paused]
 * @property {string[]} [pools]
 */

/** @typedef {{name: string, stock: number}} NewPool */
/** @typedef {Settings & {items: NewItem[], pools?: NewPool[]}} Definition */
/** @typedef {{currency: string, currency_decimals: number}} Currency */
/** @typedef {Settings & Figures} Sale */

/**
 * @typedef {object} Figures
 * @property {string} state
 * @property {"ready" | "rebuilding" | "unreachable" | "closed"} [gate]
 * @property {boolean} paused
 * @property {number} currency_decimals
 * @property {number} queued
 * @property {number} oldest_queued_seconds
 * @property {Draw} [draw]
 * @property {Totals} totals
 * @property {Item[]} items
 * @property {Pool[]} [pools]
 */

/**
 * @typedef {object} Step
 * @property {string} at
 * @property {string} type
 * @property {string} by
 * @property {string} [detail]
 * @property {string} [note]
 */

/**
 * @typedef {object} Payment
 * @property {string} reference
 * @property {Minor} amount_minor
 * @property {Minor} discount_minor
 * @property {Minor} refunded_minor
 * @property {string} status
 * @property {string} [reason]
 * @property {string} at
 */

/**
 * @typedef {object} Line
 * @property {string} sku
 * @property {number} quantity
 * @property {number} price_minor
 */

/**
 * @typedef {object} Order
 * @property {string} id
 * @property {string} sale
 * @property {string} buyer
 * @property {number} version
 * @property {Line[]} lines
 * @property {Record<string, string>} [metadata]
 * @property {string} status
 * @property {string} [reason]
 * @property {Minor} total_minor
 * @property {string} created_at
 * @property {string} [pay_by]
 * @property {string} [lot]
 * @property {number} [chances]
 * @property {number} [place]
 * @property {Payment[]} payments
 * @property {Step[]} history
 * @property {boolean} buyer_blocked
 */

/**
 * @typedef {object} Activity
 * @property {string} from
 * @property {number[]} orders A count for each second, starting at `from`.
 * @property {Record<string, number>} refusals A count for each cause.
 * @property {boolean} [refusals_unknown]
 */

const READ_TIMEOUT_MS = 10000;
const WORK_TIMEOUT_MS = 330000; // the server gives long work five minutes

/** The server's time less the browser's, as of the last answer. */
let clockOffset = 0;

/** Returns the server's time, rounded down. */
export function serverNow() {
  return new Date(Date.now() + clockOffset);
}

/** @param {...string} parts Each stays one segment. */
export function path(...parts) {
  return "v1/" + parts.map(encodeURIComponent).join("/");
}

/**
 * Sends a request and returns its decoded answer. A failure's message is fit to show, and its cause is the
 * problem's code, or "unavailable" if the outcome is unknown.
 * @template T
 * @param {string} url
 * @param {string} [method]
 * @param {object | File} [body]
 * @param {{key?: string, slow?: boolean}} [options] The idempotency key, and whether a read may take minutes.
 * @returns {Promise<T>}
 */
export async function call(url, method = "GET", body = undefined, { key, slow } = {}) {
  // location.href, unlike the page's base, has no user name in it, which fetch refuses.
  const address = new URL(url, location.href);
  const isFile = body instanceof File;
  const reads = method === "GET";
  /** @type {Record<string, string>} */
  const headers = { "Content-Type": isFile ? "text/csv" : "application/json" };
  if (key) headers["Idempotency-Key"] = key;
  const signal = AbortSignal.timeout(reads && !slow ? READ_TIMEOUT_MS : WORK_TIMEOUT_MS);

  let response, answer;
  try {
    response = await fetch(address, { method, headers, signal, body: isFile ? body : JSON.stringify(body) });
    answer = response.status === 204 ? {} : JSON.parse(await response.text(), keepLargeNumbersExact);
  } catch {
    throw unknownOutcome("The server does not answer.", reads);
  }
  clockOffset = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
  if (response.status === 503) throw unknownOutcome("The database or Redis is busy, or does not answer.", reads);
  if (!response.ok) throw new Error(answer.detail, { cause: answer.code });
  return answer;
}

/**
 * @param {string} message
 * @param {boolean} onlyReads
 */
function unknownOutcome(message, onlyReads) {
  const advice = onlyReads ? "" : " This may or may not have been done. It is safe to try again.";
  return new Error(message + advice, { cause: "unavailable" });
}

/** Returns a key that no other request has. */
export function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * A reviver for JSON.parse that keeps as text any number too large to be exact.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source: string}} [context] Older browsers do not pass it.
 */
function keepLargeNumbersExact(_key, value, context) {
  const mayBeRounded = typeof value === "number" && value > Number.MAX_SAFE_INTEGER;
  if (!mayBeRounded) return value;
  return context?.source ?? value;
}

/** @returns {Promise<Sale[]>} The sales, without their items. */
export async function fetchSales() {
  /** @type {{sales: Sale[]}} */
  const answer = await call(path("sales") + "?brief=true");
  return answer.sales;
}

/**
 * @param {string} slug
 * @returns {Promise<Sale>}
 */
export function fetchSale(slug) {
  return call(path("sales", slug));
}
