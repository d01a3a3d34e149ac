// @ts-check
// Blocking and erasing buyers.

import { call, path } from "./api.js";
import { action, el, link, muted, table } from "./dom.js";
import { textField } from "./fields.js";
import { ask } from "./forms.js";

const BUYERS_SHOWN = 20;

/**
 * @param {string[]} buyers
 * @param {boolean} withButtons
 */
export function blockedList(buyers, withButtons) {
  const rows = buyers.map((buyer) => [
    link(buyer, "search", buyer),
    withButtons ? action("unblock", "Unblock", buyer) : "",
  ]);
  const columns = [{ heading: "Buyer" }, { heading: "Actions" }];
  const first = table(columns, rows.slice(0, BUYERS_SHOWN), "Nobody.");
  if (rows.length <= BUYERS_SHOWN) return first;
  const summary = el("summary", {}, muted(`${rows.length - BUYERS_SHOWN}${rows.length === 1000 ? " or" : ""} more`));
  return el("div", {}, first, el("details", {}, summary, table(columns, rows.slice(BUYERS_SHOWN), "")));
}

/**
 * @param {string} slug
 * @param {string} buyer Empty to ask for one.
 */
export function askToBlock(slug, buyer) {
  return ask({
    title: `Block ${buyer || "a buyer"}?`,
    text: ["New orders in this sale are refused, and waiting ones are not served. Other orders stay as they are."],
    fields: buyer ? [] : [textField("buyer", "", { label: "The buyer's id" })],
    confirm: "Block",
    submit: (values) => call(path("sales", slug, "blocked", buyer || String(values.buyer)), "PUT"),
  });
}

/**
 * @param {string} slug
 * @param {string} buyer
 */
export function unblock(slug, buyer) {
  return call(path("sales", slug, "blocked", buyer), "DELETE");
}

/** @param {string} buyer */
export function askToErase(buyer) {
  return ask({
    title: `Erase ${buyer}?`,
    text: ["The buyer's id and the details on the buyer's orders go from every closed sale. Orders and totals stay."],
    confirm: "Erase",
    final: true,
    submit: () => call(path("buyers", buyer), "DELETE"),
  });
}
