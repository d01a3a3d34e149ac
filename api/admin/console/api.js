// @ts-check
// The admin API. The browser adds the key, which it asked for as a password.

/** @typedef {number | string} Minor An amount; as text if a number would round it. */
/** @typedef {{sku: string, name: string, price_minor: Minor, paused: boolean, stock: number, available: number, unpaid: number, confirmed: number}} Item */
/** @typedef {{unpaid: number, confirmed: number, expired: number, cancelled: number, failed: number, confirmed_minor: Minor, takings_minor: Minor, refund_due_minor: Minor, refunded_minor: Minor}} Totals */
/** @typedef {{slug: string, title: string, state: string, paused: boolean, starts_at: string, ends_at: string, currency: string, currency_decimals: number, queued: number, oldest_queued_seconds: number, totals: Totals, items: Item[]}} Sale */
/** @typedef {{at: string, type: string, by: string, detail?: string, note?: string}} Step */
/** @typedef {{reference: string, amount_minor: Minor, status: string, reason?: string, at: string}} Payment */
/** @typedef {{id: string, sale: string, buyer: string, sku: string, quantity: number, status: string, reason?: string, total_minor: Minor, created_at: string, pay_by?: string, payments: Payment[], history: Step[]}} Order */
/** @typedef {{from: string, orders: number[], refusals: Record<string, number>}} Activity */

/** @param {...string} parts Each stays one segment. */
export const path = (...parts) => "v1/" + parts.map(encodeURIComponent).join("/");

/**
 * @template T
 * @param {string} url
 * @param {string} [method]
 * @param {object} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<T>}
 */
export async function call(url, method = "GET", body = undefined, headers = {}) {
  // location.href, unlike the page's base, has no user name in it, which fetch refuses.
  const response = await fetch(new URL(url, location.href), {
    method, body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers }, signal: AbortSignal.timeout(10000),
  }).catch(() => null);
  if (!response?.headers.get("Content-Type")?.includes("json")) throw new Error("The server does not answer.");
  const exact = (/** @type {string} */ _, /** @type {unknown} */ value, /** @type {{source: string}=} */ context) =>
    typeof value === "number" && value > Number.MAX_SAFE_INTEGER ? context?.source ?? value : value;
  const answer = JSON.parse(await response.text(), exact);
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/** @returns {Promise<Sale[]>} The sales, without their items. */
export const sales = () => call(path("sales") + "?brief=true").then((list) => list.sales);
