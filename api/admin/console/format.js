// @ts-check
// The API's values as text for people to read.

/** @param {string} code Such as "sold_out" or "payment.refunded". */
export function formatCode(code) {
  return code.replace(/[_.]/g, " ");
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString("en");
}

/** @param {string} time */
export function formatTime(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
}

/**
 * Writes an amount in the sale's currency. It works on the digits, since dividing could round.
 * @param {import("./api.js").Minor} minor
 * @param {import("./api.js").Sale} sale
 */
export function formatMoney(minor, sale) {
  const decimals = sale.currency_decimals;
  const digits = String(minor).padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  const whole = BigInt(digits.slice(0, point)).toLocaleString("en");
  const fraction = decimals ? "." + digits.slice(point) : "";
  return `${whole}${fraction} ${sale.currency}`;
}
