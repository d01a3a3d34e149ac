// The form fields for a sale's settings, for an item and for a pool.

import { countField, flagField, listField, minutesField, moneyField, textField, timeField } from "./fields.js";
import { counted, formatMoney, formatTime } from "./format.js";

/** @import { Currency, NewItem, Sale, Schemas } from "./api.js" */
/** @import { Value } from "./fields.js" */

/**
 * Returns the fields for the settings that can still be edited after the sale has been created.
 * @param {Sale | Schemas["NewSale"]} s
 */
export function settingsFields(s) {
  const optional = true;
  return [
    textField("title", s.title, { hint: "Buyers see this title." }),
    timeField("starts_at", s.starts_at),
    timeField("ends_at", s.ends_at),
    countField("limit_per_buyer", s.limit_per_buyer, {
      optional,
      hint: "Counts the units of all items together. Leave empty for no limit.",
    }),
    minutesField("payment_window_seconds", s.payment_window_seconds, {
      label: "Minutes to pay",
      hint: "With 0, orders are confirmed without waiting for payment.",
    }),
    countField("payment_grace_seconds", s.payment_grace_seconds ?? undefined, {
      label: "Grace period in seconds",
      hint: "Extra time for payments that are still being processed.",
    }),
    countField("max_lines", s.max_lines ?? undefined, { hint: "Enter more than 1 to let buyers fill a basket." }),
    timeField("draw_at", s.draw_at, { optional, hint: "Leave empty for first come, first served." }),
    timeField("early_starts_at", s.early_starts_at, {
      optional,
      hint: "Members can order from this time. Leave empty for no early access.",
    }),
    textField("early_scope", s.early_scope, { optional, hint: "The scope that a member's token must have." }),
    flagField("waiting_list", s.waiting_list, {
      hint: "Units that become free go to the buyer who has waited longest.",
    }),
    flagField("show_stock", s.show_stock),
    flagField("hidden", s.hidden),
    flagField("buyer_metadata", s.buyer_metadata),
  ];
}

/**
 * @param {Partial<NewItem>} item
 * @param {() => Currency} currency
 */
export function itemFields(item, currency) {
  return [
    textField("sku", item.sku),
    textField("name", item.name, { optional: true }),
    moneyField("price_minor", item.price_minor, currency),
    countField("stock", item.stock),
    countField("limit_per_buyer", item.limit_per_buyer, { optional: true }),
    listField("pools", item.pools, {}),
  ];
}

/** @param {Partial<Schemas["NewPool"]>} pool */
export function poolFields(pool) {
  return [textField("name", pool.name), countField("stock", pool.stock)];
}

/**
 * Formats a setting's value for display. The value may come from the API, or it may be text from the change log.
 * @param {string} name
 * @param {Value} value
 * @param {Currency} currency
 */
export function wordSetting(name, value, currency) {
  const text = String(value ?? "none");
  const isNumber = /^\d+$/.test(text);
  if (name === "price_minor" && isNumber) return formatMoney(text, currency);
  if (name === "limit_per_buyer" && text === "0") return "no limit";
  if (name.endsWith("_seconds") && isNumber) {
    const seconds = Number(text);
    return seconds > 0 && seconds % 60 === 0 ? counted(seconds / 60, "minute") : counted(seconds, "second");
  }
  if (name.endsWith("_at") && text !== "none") return formatTime(text.replace(" +0000 UTC", "Z").replace(" ", "T"));
  if (text === "true" || text === "false") return text === "true" ? "yes" : "no";
  return text || "nothing";
}
