// @ts-check
// The client for the admin API. The browser asks for the API key as a Basic password, and adds it to every request.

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
const WORK_TIMEOUT_MS = 330000; // The server allows a long operation to run for five minutes.

/** The server's time minus the browser's time, in milliseconds. Every response updates this offset. */
let clockOffset = 0;

/** Returns the current time on the server's clock. It may be up to a second behind, because HTTP dates are rounded. */
export function serverNow() {
  return new Date(Date.now() + clockOffset);
}

/**
 * Builds the path of an API route. Each part is escaped, so that a "/" in a SKU or an ID does not start a new segment.
 * @param {...string} parts
 */
export function path(...parts) {
  return "v1/" + parts.map(encodeURIComponent).join("/");
}

/**
 * Sends a request and returns the parsed response. If the request fails, this throws an error whose message can be
 * shown to the user. The error's `cause` is the API's error code, or "unavailable" if the outcome is unknown.
 * @template T
 * @param {string} url
 * @param {string} [method]
 * @param {object | File} [body]
 * @param {{key?: string, slow?: boolean}} [options] `key` is the idempotency key. Set `slow` for a GET request that may
 *   take minutes.
 * @returns {Promise<T>}
 */
export async function call(url, method = "GET", body = undefined, { key, slow } = {}) {
  // The page's base URL may contain a user name, and fetch rejects such a URL. location.href never contains one.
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
    throw unknownOutcome("The server is not responding.", reads);
  }
  clockOffset = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
  if (response.status === 503) throw unknownOutcome("The database or Redis is busy or unreachable.", reads);
  if (!response.ok) throw new Error(answer.detail, { cause: answer.code });
  return answer;
}

/**
 * @param {string} message
 * @param {boolean} onlyReads
 */
function unknownOutcome(message, onlyReads) {
  const advice = onlyReads ? "" : " Your change may or may not have been made. It is safe to try again.";
  return new Error(message + advice, { cause: "unavailable" });
}

export function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * A reviver for JSON.parse. If an integer is too large for a JavaScript number, the reviver keeps it as a string.
 * @param {string} _key
 * @param {unknown} value
 * @param {{source: string}} [context] Older browsers do not pass this argument.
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
