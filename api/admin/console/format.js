// Formats values from the API for display.

/** @import { Currency, Minor } from "./api.js" */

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
 * Formats an amount in the sale's currency. The decimal point is inserted with string operations, because
 * floating-point division could cause a rounding error.
 * @param {Minor} minor
 * @param {Currency} sale
 */
export function formatMoney(minor, sale) {
  const decimals = sale.currency_decimals;
  const digits = String(minor).padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  const whole = BigInt(digits.slice(0, point)).toLocaleString("en");
  const fraction = decimals ? "." + digits.slice(point) : "";
  return `${whole}${fraction} ${sale.currency}`;
}

/**
 * @param {number} count
 * @param {string} noun The singular form, such as "order".
 */
export function pluralize(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {{sku: string, quantity: number}[]} lines */
export function formatLines(lines) {
  return lines.map((line) => `${line.quantity} × ${line.sku}`).join(", ");
}

/**
 * Lists the first few IDs. Each ID is in quotation marks, because an ID may contain spaces and commas.
 * @param {string[]} ids
 */
export function formatIds(ids) {
  const shown = ids.slice(0, 20).map((id) => `"${id}"`);
  return shown.join(", ") + (ids.length > shown.length ? ` and ${formatCount(ids.length - shown.length)} more` : "");
}

/** @type {Record<string, string>} The label that the console shows for each field of the API. */
export const LABELS = {
  slug: "Short name",
  title: "Title",
  description: "Description",
  image_url: "Picture",
  metadata: "Metadata",
  listed: "Show in the public calendar",
  shop: "Shop",
  limits: "Limits by identity or series",
  regular_price_minor: "Regular price",
  currency: "Currency",
  starts_at: "Start",
  ends_at: "End",
  draw_at: "Time of the draw",
  early_starts_at: "Early access start",
  early_scope: "Early access scope",
  limit_per_buyer: "Limit per buyer",
  payment_window_seconds: "Payment window",
  payment_grace_seconds: "Grace period",
  max_lines: "Different items per order",
  waiting_list: "Waiting list",
  show_stock: "Show the remaining stock",
  hidden: "Hide the sale until it starts",
  buyer_metadata: "Let buyers add metadata",
  paused: "Paused",
  sku: "SKU",
  name: "Name",
  price_minor: "Price",
  stock: "Stock",
  pools: "Pools",
  amount_minor: "Amount",
  discount_minor: "Discount",
  keep_minor: "Fee to keep",
  refund_reference: "Refund ID",
};

/**
 * Turns an error message from the server into a sentence for the console. Each API field name is replaced with the
 * field's label from LABELS. Text inside quotation marks is not changed.
 * @param {string} message
 */
export function formatErrorMessage(message) {
  // A message about one item starts with the item's SKU and a colon. A SKU is the user's text, so it must not change.
  const [, subject = "", rest] = /^(\S+: )?(.*)$/s.exec(message.replace(/^\w+\[\d+\]\./, "")) ?? [];
  const withLabels = rest.replace(
    /"[^"]*"|\bslug\b|\bsku\b|\b[a-z]+(?:_[a-z]+)+\b/g,
    (word) => LABELS[word]?.replace(/^[A-Z][a-z]/, (start) => start.toLowerCase()) ?? word,
  );
  const sentence = subject ? subject + withLabels : withLabels.charAt(0).toUpperCase() + withLabels.slice(1);
  return sentence.endsWith(".") ? sentence : `${sentence}.`;
}
