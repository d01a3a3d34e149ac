// The list of blocked buyers, and the dialogs that block or erase a buyer.

import { apiPath, callApi } from "./api.js";
import { actionButton, el, link, muted, table } from "./dom.js";
import { textField } from "./fields.js";
import { openDialog } from "./forms.js";

/** @import { Schemas } from "./api.js" */

const BUYERS_SHOWN = 20;

/**
 * @param {string[]} buyers
 * @param {boolean} withButtons
 */
export function blockedList(buyers, withButtons) {
  const rows = buyers.map((buyer) => [
    link(buyer, "search", buyer),
    withButtons ? actionButton("unblock", "Unblock", buyer) : "",
  ]);
  const columns = ["Buyer", "Actions"];
  const first = table(columns, rows.slice(0, BUYERS_SHOWN), "No buyers are blocked.");
  if (rows.length <= BUYERS_SHOWN) return first;
  const summary = el("summary", {}, muted(`${rows.length - BUYERS_SHOWN}${rows.length === 1000 ? " or" : ""} more`));
  return el("div", {}, first, el("details", {}, summary, table(columns, rows.slice(BUYERS_SHOWN), "")));
}

/**
 * @param {string} slug
 * @param {string} buyer The buyer's ID. If it is empty, the dialog asks for the ID.
 */
export function askToBlock(slug, buyer) {
  return openDialog({
    title: `Block ${buyer || "a buyer"}?`,
    text: [
      "The buyer cannot place new orders in this sale.",
      "If the buyer has an order on the waiting list, that order gets no units.",
      "The buyer's other orders do not change.",
    ],
    fields: buyer ? [] : [textField("buyer", "", { label: "Buyer ID" })],
    confirm: "Block",
    submit: (values) => callApi(apiPath("sales", slug, "blocked", buyer || String(values.buyer)), "PUT"),
  });
}

/**
 * @param {string} slug
 * @param {string} buyer
 */
export function unblock(slug, buyer) {
  return callApi(apiPath("sales", slug, "blocked", buyer), "DELETE");
}

/** @param {string} buyer */
export async function askToErase(buyer) {
  const path = `${apiPath("buyers", buyer)}?closed_only=true`;
  /** @type {Schemas["Erased"]} */
  const preview = await callApi(`${path}&dry_run=true`, "DELETE", undefined, { slow: true });
  const losingMetadata = Number(preview.confirmed_with_metadata);
  return openDialog({
    title: `Erase ${buyer}?`,
    text: [
      "This removes the buyer's ID, the metadata and the notes from this buyer's orders in every closed sale.",
      `Orders to erase: ${preview.orders}. The orders' amounts and the sales' totals are kept.`,
      losingMetadata > 0
        ? `Confirmed orders that lose their metadata, such as a delivery address: ${losingMetadata}. ` +
          "Check that you have shipped these orders."
        : "",
      preview.live_sales.length > 0
        ? `The buyer's data stays in these sales, which are not closed: ${preview.live_sales.join(", ")}.`
        : "",
    ],
    confirm: "Erase",
    irreversible: true,
    submit: () => callApi(path, "DELETE", undefined, { slow: true }),
  });
}
