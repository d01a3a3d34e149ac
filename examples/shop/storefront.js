// @ts-check

/** @typedef {{door: string, token: string}} Session */
/** @typedef {{id: string, status: string, reason?: string}} Order */

/** A definite no. Its code says why, and for sold_out its availability says whether to stay. */
export class Refusal extends Error {
  /** @param {{code: string, detail: string, availability?: string}} problem */
  constructor(problem) {
    super(problem.detail);
    this.code = problem.code;
    this.availability = problem.availability;
  }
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
  for (let attempt = 0; attempt < 60; attempt++) {
    let seconds = 1;
    try {
      const response = await fetch(session.door + path, { ...options, headers, signal: AbortSignal.timeout(25000) });
      if (response.ok) return await response.json();
      if (response.status < 500 && response.status !== 429) throw new Refusal(await response.json());
      seconds = Number(response.headers.get("Retry-After")) || 1;
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    // The random part keeps a crowd from coming back all at once.
    await new Promise((resume) => setTimeout(resume, 1000 * seconds * (1 + Math.random())));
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
  const place = () => send(session, `/v1/sales/${sale}/orders`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "Idempotency-Key": key },
    body: JSON.stringify({ sku: item.sku, expected_price_minor: item.price_minor }),
  });
  let order = await place();
  while (order.status === "queued") {
    await new Promise((resume) => setTimeout(resume, 100)); // a busy door does not hold every poll
    order = await send(session, `/v1/orders/${order.id}`, { headers: { Prefer: "wait=15" } }).catch((error) => {
      if (error.code === "order_not_found") return place(); // Redis has just lost its data
      throw error;
    });
  }
  return order;
}
