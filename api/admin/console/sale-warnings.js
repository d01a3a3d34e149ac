// The parts of the sale's forms that prevent mistakes: times that move together, and warnings about risky settings.

import { serverNow } from "./api.js";

/** @import { Sale } from "./api.js" */
/** @import { Field, Value } from "./fields.js" */

/**
 * Returns the date and the time in a field as milliseconds, or NaN if the field is empty. The value is read as UTC,
 * where every day has 24 hours.
 * @param {Field} field
 */
function clockReading({ input }) {
  return Date.parse(`${input.value}Z`);
}

/**
 * Makes the other time fields move with the start time. For example, if the start becomes one day later, the early
 * access, the draw and the end also become one day later. After the user has edited one of those fields, that field
 * stops moving. The times keep their local hours, even if the clocks change for daylight saving time.
 * @param {Field[]} fields
 */
export function linkTimes(fields) {
  const [start, ...others] = fields.filter(({ name }) => name.endsWith("_at"));
  const offsets = new Map(others.map((field) => [field, clockReading(field) - clockReading(start)]));
  for (const field of others) field.input.addEventListener("input", () => offsets.delete(field));
  start.input.addEventListener("input", () => {
    for (const [field, offset] of offsets) {
      const time = clockReading(start) + offset;
      if (!time) continue;
      field.input.value = new Date(time).toISOString().slice(0, 19).replace(/:00$/, "");
      field.setError("");
    }
  });
}

/** @param {Record<string, Value>} settings */
function basketWarning({ max_lines: lines, limit_per_buyer: limit }) {
  if (!(Number(limit) > 0 && Number(limit) < Number(lines))) return "";
  return limit === 1
    ? "The limit per buyer is 1, so nobody can ever order several different items together."
    : `The limit per buyer is ${limit}, so no order can contain more than ${limit} different items.`;
}

/**
 * Shows a warning while the limit per buyer is too low for the number of different items per order.
 * @param {Field[]} fields
 */
export function watchBasketLimit(fields) {
  const [limit, lines] = fields.filter(({ name }) => name === "limit_per_buyer" || name === "max_lines");
  const show = () => lines.setWarning(basketWarning({ max_lines: lines.peek(), limit_per_buyer: limit.peek() }));
  for (const { input } of [limit, lines]) input.addEventListener("input", show);
  show();
}

/**
 * Returns the consequences that the user must confirm before the settings are saved.
 * @param {Record<string, Value>} changes All settings of a new sale, or the changed settings of an existing sale.
 * @param {Sale} [before]
 */
export function settingsWarnings(changes, before) {
  const isPast = (/** @type {Value} */ time) => new Date(String(time)) <= serverNow();
  const becomesPast = (/** @type {"starts_at" | "early_starts_at"} */ name) => {
    return isPast(changes[name]) && !isPast(before?.[name]);
  };
  if (isPast(changes.ends_at) && !isPast(before?.ends_at)) {
    return ["The end is in the past, so the sale ends at once. When the sale has closed, it cannot be opened again."];
  }
  const { limit_per_buyer: limit = before?.limit_per_buyer, max_lines: lines = before?.max_lines } = changes;
  const touchesBaskets = "limit_per_buyer" in changes || "max_lines" in changes;
  const stops = changes.starts_at && !isPast(changes.starts_at) && isPast(before?.starts_at);
  return [
    becomesPast("starts_at") ? "The start is in the past, so the sale starts at once." : "",
    becomesPast("early_starts_at") && !isPast(changes.starts_at ?? before?.starts_at)
      ? "The early access start is in the past, so early access starts at once."
      : "",
    isPast(changes.draw_at) ? "The time of the draw is in the past, so the draw is made at once, and only once." : "",
    stops ? "The sale has already started. With the new start, buyers cannot order until then." : "",
    changes.ends_at && !isPast(changes.ends_at) && isPast(before?.ends_at)
      ? "The sale has ended. With the new end, buyers can order again."
      : "",
    touchesBaskets && limit === 1 ? basketWarning({ limit_per_buyer: limit, max_lines: lines }) : "",
  ].filter(Boolean);
}
