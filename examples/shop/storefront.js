// @ts-check

/** @typedef {{door: string, token: string}} Session */
/** @typedef {{id: string, status: string, reason?: string}} Order */

const MAX_ATTEMPTS = 60;
const REQUEST_TIMEOUT_MS = 25000;
const POLL_PAUSE_MS = 100;

/** A definite no. Its code says why, and for sold_out its availability says whether stock may come back. */
export class Refusal extends Error {
  /** @param {{code: string, detail: string, availability?: string}} problem */
  constructor(problem) {
    super(problem.detail);
    this.code = problem.code;
    this.availability = problem.availability;
  }
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

/**
 * Sends a request again for as long as its outcome is unknown, for about two minutes.
 * @param {Session} session
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Order>}
 */
async function send(session, path, options) {
  const headers = { ...options.headers, Authorization: `Bearer ${session.token}` };
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    let waitSeconds = 1;
    try {
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      const response = await fetch(session.door + path, { ...options, headers, signal });
      if (response.ok) return await response.json();

      const refused = response.status < 500 && response.status !== 429;
      if (refused) {
        const problem = await response.json();
        throw new Refusal(problem);
      }
      waitSeconds = Number(response.headers.get("Retry-After")) || 1;
    } catch (error) {
      // Any other error, such as a time-out, leaves the outcome unknown.
      if (error instanceof Refusal) throw error;
    }
    // The random part keeps a crowd from coming back all at once.
    await sleep(1000 * waitSeconds * (1 + Math.random()));
  }
  throw new Error("The shop does not answer. Your order may exist: look at your orders before you try again.");
}

/**
 * Orders one unit, and resolves once the order is recorded.
 * @param {Session} session
 * @param {string} sale
 * @param {{sku: string, price_minor: number}} item
 * @returns {Promise<Order>}
 */
export async function buy(session, sale, item) {
  const key = crypto.randomUUID(); // one for the purchase, however often it is sent

  function place() {
    return send(session, `/v1/sales/${sale}/orders`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "Idempotency-Key": key },
      body: JSON.stringify({ sku: item.sku, expected_price_minor: item.price_minor }),
    });
  }

  let order = await place();
  while (order.status === "queued") {
    await sleep(POLL_PAUSE_MS); // a busy door may answer a poll at once, without waiting for a change
    try {
      order = await send(session, `/v1/orders/${order.id}`, { headers: { Prefer: "wait=15" } });
    } catch (error) {
      const orderIsLost = error instanceof Refusal && error.code === "order_not_found";
      if (!orderIsLost) throw error;
      order = await place(); // Redis has just lost its data
    }
  }
  return order;
}
