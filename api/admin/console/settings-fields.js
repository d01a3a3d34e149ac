// The form fields for a sale's settings, for an item and for a pool.

import {
  checkboxField,
  integerField,
  listField,
  longTextField,
  metadataField,
  minutesField,
  moneyField,
  textField,
  timeField,
} from "./fields.js";
import { formatMoney, formatTime, pluralize } from "./format.js";
import { formatLimits, limitsField } from "./limits-field.js";
import { formatShop, shopField } from "./shop-field.js";

/** @import { Currency, NewItem, Sale, Schemas } from "./api.js" */
/** @import { Value } from "./fields.js" */

/**
 * Returns the fields for the settings that can still be edited after the sale has been created.
 * @param {Sale | Schemas["NewSale"]} settings
 * @param {() => Currency} currency
 */
export function settingsFields(settings, currency) {
  const optional = true;
  return [
    textField("title", settings.title, { hint: "Buyers see this title." }),
    timeField("starts_at", settings.starts_at, { hint: "If you move the start, the other times move with it." }),
    timeField("ends_at", settings.ends_at),
    integerField("limit_per_buyer", settings.limit_per_buyer, {
      optional,
      hint: "The limit applies to the total units of all items. Leave empty for no limit.",
    }),
    minutesField("payment_window_seconds", settings.payment_window_seconds, {
      label: "Payment window in minutes",
      hint: "If you enter 0, orders are confirmed without waiting for payment.",
    }),
    integerField("payment_grace_seconds", settings.payment_grace_seconds ?? undefined, {
      label: "Grace period in seconds",
      hint: "Extra time for payments that are still being processed.",
    }),
    integerField("max_lines", settings.max_lines ?? undefined, {
      hint: "Enter 2 or more to allow several different items in one order.",
    }),
    timeField("draw_at", settings.draw_at, { optional, hint: "Leave empty to sell in order of arrival." }),
    timeField("early_starts_at", settings.early_starts_at, {
      optional,
      hint: "Buyers with early access can order from this time. Leave empty for no early access.",
    }),
    textField("early_scope", settings.early_scope, {
      optional,
      hint: "Buyers whose token has this scope get early access. Without a scope, only your backend can order early.",
    }),
    checkboxField("waiting_list", settings.waiting_list, {
      hint: "Free units go to the buyer who has waited longest. A sale with a draw always has a waiting list.",
    }),
    checkboxField("show_stock", settings.show_stock),
    checkboxField("hidden", settings.hidden),
    checkboxField("buyer_metadata", settings.buyer_metadata),
    checkboxField("listed", settings.listed),
    longTextField("description", settings.description, { hint: "Buyers see this text." }),
    pictureField(settings.image_url),
    metadataField(settings.metadata),
    shopField(settings.shop, currency),
    limitsField(settings.limits),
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
    integerField("stock", item.stock),
    integerField("limit_per_buyer", item.limit_per_buyer, { optional: true }),
    listField("pools", item.pools, {}),
    moneyField("regular_price_minor", item.regular_price_minor, currency, { optional: true }),
    pictureField(item.image_url),
    metadataField(item.metadata),
  ];
}

/** @param {string | undefined} address */
function pictureField(address) {
  return textField("image_url", address, { optional: true, hint: "The picture's address, starting with https://" });
}

/** @param {Partial<Schemas["NewPool"]>} pool */
export function poolFields(pool) {
  return [textField("name", pool.name), integerField("stock", pool.stock)];
}

/**
 * Formats a setting's value for display. The value may come from the API, or it may be text from the change log.
 * @param {string} name
 * @param {Value} value
 * @param {Currency} currency
 */
export function formatSetting(name, value, currency) {
  if (name === "limits" && Array.isArray(value)) return formatLimits(/** @type {Schemas["Limit"][]} */ (value));
  if (name === "shop" && !value) return "no";
  if (name === "shop" && typeof value === "object") return formatShop(/** @type {Schemas["Shop"]} */ (value), currency);
  if (name === "metadata" && value && typeof value === "object") {
    return (
      Object.entries(value)
        .map(([key, text]) => `${key} = ${text}`)
        .join(", ") || "none"
    );
  }
  const text = name.endsWith("_at") && !value ? "none" : String(value ?? "none");
  const isNumber = /^\d+$/.test(text);
  if (name.endsWith("price_minor") && isNumber) return formatMoney(text, currency);
  if (name === "limit_per_buyer" && text === "0") return "no limit";
  if (name.endsWith("_seconds") && isNumber) {
    const seconds = Number(text);
    return seconds > 0 && seconds % 60 === 0 ? pluralize(seconds / 60, "minute") : pluralize(seconds, "second");
  }
  if (name.endsWith("_at") && text !== "none") return formatTime(text.replace(" +0000 UTC", "Z").replace(" ", "T"));
  if (text === "true" || text === "false") return text === "true" ? "yes" : "no";
  return text || "nothing";
}
