// The client for the admin API. The user enters an admin key or viewer key in the browser's login prompt (HTTP Basic).
// The browser then sends the key with every request.

/**
 * The API's request and response types, by schema name. `make generate` creates these types from the OpenAPI document.
 * @typedef {Parsed<import("../openapi.js").components["schemas"]>} Schemas
 */

/** @typedef {number | string | bigint} Minor An amount in minor units. A huge amount is not of the type `number`. */

/**
 * The type of an API object after parsing with {@link keepLargeNumbersExact}. An amount of money may be too large for a
 * JavaScript number, so amounts have the type `Minor`. A unit price is always small enough, so unit prices have the
 * type `number`.
 * @template T
 * @typedef {T extends object ? {[K in keyof T]: IsLargeAmount<K> extends true ? Minor : Parsed<T[K]>} : T} Parsed
 */

/**
 * @template Key
 * @typedef {Key extends `${string}price_minor` ? false : Key extends `${string}_minor` ? true : false} IsLargeAmount
 */

/** @typedef {Schemas["Sale"]} Sale */
/** @typedef {Schemas["Item"]} Item */
/** @typedef {Schemas["NewItem"]} NewItem */
/** @typedef {Schemas["Order"]} Order */
/** @typedef {Schemas["History"]} OrderDetails An order with its history, and whether its buyer is blocked. */
/** @typedef {Schemas["Payment"]} Payment */
/** @typedef {Pick<Sale, "currency" | "currency_decimals">} Currency */

const READ_TIMEOUT_MS = 10000;
const LONG_TIMEOUT_MS = 330000; // The server allows a long operation to run for five minutes.

/** The server's time minus the browser's time, in milliseconds. Every response updates this offset. */
let clockOffset = 0;

/**
 * Returns an estimate of the server's current time. The estimate may be up to one second behind the server's clock,
 * because the HTTP Date header contains only whole seconds.
 */
export function serverNow() {
  return new Date(Date.now() + clockOffset);
}

/**
 * Builds the path of an API route. Each part is escaped, so that a "/" in a SKU or an ID does not start a new segment.
 * @param {...string} parts
 */
export function apiPath(...parts) {
  return "v1/" + parts.map(encodeURIComponent).join("/");
}

/**
 * Sends a request and returns the parsed response. If the request fails, this throws an error whose message can be
 * shown to the user. The error's `cause` is the API's error code, or "unavailable" if the outcome is unknown.
 * @template T
 * @param {string} url
 * @param {string} [method]
 * @param {object | File} [body]
 * @param {{key?: string, slow?: boolean, preview?: boolean}} [options] `key` is the idempotency key. Set `slow` for a
 *   GET request that may take minutes. Set `preview` for any other request that changes nothing.
 * @returns {Promise<T>}
 */
export async function callApi(url, method = "GET", body = undefined, { key, slow, preview } = {}) {
  // fetch() rejects a URL that contains a user name. A relative `url` could inherit a user name from the page's base
  // URL. So resolve `url` against `location.href`, which never contains a user name.
  const absoluteUrl = new URL(url, location.href);
  const isFile = body instanceof File;
  const isRead = method === "GET" || Boolean(preview);
  /** @type {Record<string, string>} */
  const headers = { "Content-Type": isFile ? body.type || "text/csv" : "application/json" };
  if (key) headers["Idempotency-Key"] = key;
  const signal = AbortSignal.timeout(method === "GET" && !slow ? READ_TIMEOUT_MS : LONG_TIMEOUT_MS);

  let response, data;
  try {
    response = await fetch(absoluteUrl, { method, headers, signal, body: isFile ? body : JSON.stringify(body) });
    data = response.status === 204 ? {} : JSON.parse(await response.text(), keepLargeNumbersExact);
  } catch {
    throw unknownOutcome("The server is not responding.", isRead);
  }
  clockOffset = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
  if (response.status === 503) throw unknownOutcome("The database or Redis is busy or unreachable.", isRead);
  if (!response.ok) throw new Error(data.detail, { cause: data.code });
  return data;
}

/**
 * @param {string} message
 * @param {boolean} isRead
 */
function unknownOutcome(message, isRead) {
  const advice = isRead ? "" : " Your change may or may not have been made. It is safe to try again.";
  return new Error(message + advice, { cause: "unavailable" });
}

/**
 * Returns the API's error code for an error from {@link callApi}.
 * @param {unknown} error
 */
export function codeOf(error) {
  return /** @type {Error} */ (error).cause;
}

export function newIdempotencyKey() {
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

/**
 * @param {string} slug
 * @returns {Promise<Sale>}
 */
export function fetchSale(slug) {
  return callApi(apiPath("sales", slug));
}

/**
 * @param {string} id
 * @returns {Promise<OrderDetails>}
 */
export function fetchOrder(id) {
  return callApi(apiPath("orders", id));
}
