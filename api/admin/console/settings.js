// @ts-check
// The fields of a sale's settings, and of an item.

import { countField, flagField, listField, minutesField, moneyField, textField, timeField } from "./fields.js";
import { counted, formatMoney, formatTime } from "./format.js";

/** @import { Currency, NewItem, Settings } from "./api.js" */

/**
 * Returns the fields of those settings that can be changed later too.
 * @param {Settings} s
 */
export function settingsFields(s) {
  const optional = true;
  return [
    textField("title", s.title, { hint: "As buyers see it." }),
    timeField("starts_at", s.starts_at),
    timeField("ends_at", s.ends_at),
    countField("limit_per_buyer", s.limit_per_buyer, { optional, hint: "Units over all items. Empty is no limit." }),
    minutesField("payment_window_seconds", s.payment_window_seconds, {
      label: "Minutes to pay",
      hint: "0 confirms an order at once.",
    }),
    countField("payment_grace_seconds", s.payment_grace_seconds, {
      label: "Seconds of grace",
      hint: "For payments that are on their way.",
    }),
    countField("max_lines", s.max_lines, { hint: "More than 1 allows baskets." }),
    timeField("draw_at", s.draw_at, { optional, hint: "Empty is first come, first served." }),
    timeField("early_starts_at", s.early_starts_at, { optional, hint: "Empty is no early access." }),
    textField("early_scope", s.early_scope, { optional, hint: "What a member's token has." }),
    flagField("waiting_list", s.waiting_list, { hint: "What comes back goes to whoever has waited longest." }),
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
    countField("limit_per_buyer", item.limit_per_buyer, { optional: true, label: "Limit a buyer" }),
    listField("pools", item.pools, {}),
  ];
}

/** @param {Partial<import("./api.js").NewPool>} pool */
export function poolFields(pool) {
  return [textField("name", pool.name), countField("stock", pool.stock)];
}

/**
 * Words a setting's value, which may also be as the log has it.
 * @param {string} name
 * @param {import("./fields.js").Value} value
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
