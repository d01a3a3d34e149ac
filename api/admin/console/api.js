// @ts-check
// The admin API. The browser adds the key, which it asked for as a password.

/** @typedef {number | string} Minor An amount; as text if a number would round it. */

/**
 * @typedef {object} Item
 * @property {string} sku
 * @property {string} name
 * @property {Minor} price_minor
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
 * @typedef {object} Sale
 * @property {string} slug
 * @property {string} title
 * @property {string} state
 * @property {boolean} paused
 * @property {string} starts_at
 * @property {string} ends_at
 * @property {string} currency
 * @property {number} currency_decimals
 * @property {number} queued
 * @property {number} oldest_queued_seconds
 * @property {boolean} waiting_list
 * @property {string} [early_starts_at]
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
 */

/**
 * @typedef {object} Activity
 * @property {string} from
 * @property {number[]} orders A count for each second, starting at `from`.
 * @property {Record<string, number>} refusals A count for each cause.
 */

const TIMEOUT_MS = 10000;

/** @param {...string} parts Each stays one segment. */
export function path(...parts) {
  return "v1/" + parts.map(encodeURIComponent).join("/");
}

/**
 * Sends a request and returns its decoded answer. A failure's message is fit to show, and its cause is the
 * problem's code.
 * @template T
 * @param {string} url
 * @param {string} [method]
 * @param {object} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<T>}
 */
export async function call(url, method = "GET", body = undefined, headers = {}) {
  // location.href, unlike the page's base, has no user name in it, which fetch refuses.
  const address = new URL(url, location.href);
  const options = {
    method,
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...headers },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const response = await fetch(address, options).catch(() => null);
  const contentType = response?.headers.get("Content-Type") ?? "";
  if (!response || !contentType.includes("json")) throw new Error("The server does not answer.");

  const text = await response.text();
  const answer = JSON.parse(text, keepLargeNumbersExact);
  if (!response.ok) throw new Error(answer.detail, { cause: answer.code });
  return answer;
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
