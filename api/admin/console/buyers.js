// The list of blocked buyers, and the dialogs that block buyers.

import { apiPath, callApi } from "./api.js";
import { showOutcome } from "./banners.js";
import { actionButton, el, link, muted, table } from "./dom.js";
import { ValidationError, listField } from "./fields.js";
import { formatIds, pluralize } from "./format.js";
import { openDialog } from "./forms.js";

/** @import { Schemas } from "./api.js" */

const BUYERS_SHOWN = 20;
const MAX_BUYERS = 1000;
const REQUESTS_AT_ONCE = 4;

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

/** @param {string} slug */
export async function fetchBlocked(slug) {
  /** @type {Schemas["Blocked"]} */
  const { buyers } = await callApi(apiPath("sales", slug, "blocked"));
  return buyers;
}

/** @param {boolean} optional */
export function buyersField(optional) {
  const hint = "Separate the IDs with commas or line breaks.";
  return listField("buyers", [], { label: "Buyer IDs", hint, multiline: true, optional });
}

/**
 * Splits typed lines into buyer IDs, and finds the IDs that have no order in the sale. An ID may itself contain a comma
 * or a space. So a text is split only if no buyer with orders has the whole text as their ID.
 * @param {string} slug
 * @param {string[]} lines
 */
export async function resolveBuyers(slug, lines) {
  const unquote = (/** @type {string} */ text) => text.trim().replace(/^"(.*)"$/, "$1");
  const atCommas = (/** @type {string} */ line) =>
    (line.match(/\s*"[^"]*"|[^,;]+/g) ?? []).map(unquote).filter(Boolean);
  const isValid = (/** @type {string} */ id) => new TextEncoder().encode(id).length <= 255;
  const parts = lines.flatMap(atCommas);
  if (parts.length > MAX_BUYERS) throw new Error(`Enter at most ${pluralize(MAX_BUYERS, "buyer")} at a time.`);
  if (!parts.every(isValid)) throw new Error("One of the IDs is longer than 255 bytes. Check the separators.");
  if (parts.length === 0) return { buyers: [], withoutOrder: [] };
  const request = { buyers: [...new Set([...lines.filter(isValid), ...parts])], dry_run: true };
  /** @type {Schemas["Cancelled"]} A dry run of a cancellation is the request that looks up many buyers at once. */
  const { unmatched } = await callApi(apiPath("sales", slug, "cancellations"), "POST", request, { preview: true });
  const hasOrder = (/** @type {string} */ id) => isValid(id) && !unmatched.includes(id);
  const buyers = [...new Set(lines.flatMap((line) => (hasOrder(line) ? [line] : atCommas(line))))];
  return { buyers, withoutOrder: buyers.filter((id) => !hasOrder(id)) };
}

/**
 * @param {string} slug
 * @param {string[]} buyers
 */
export function askToBlock(slug, buyers, remark = "") {
  return openDialog({
    title: `Block ${buyers.length === 1 ? buyers[0] : pluralize(buyers.length, "buyer")}?`,
    text: [
      buyers.length > 1 ? formatIds(buyers) : "",
      remark,
      "A blocked buyer cannot place new orders in this sale, and gets no units from the waiting list.",
      "Blocking does not cancel any order.",
    ],
    confirm: "Block",
    submit: async () => {
      await blockEach(buyers, "sales", slug, "blocked");
      showOutcome(`Blocked: ${formatIds(buyers)}.`);
    },
  });
}

/** @param {string} slug */
export function askWhomToBlock(slug) {
  return openDialog({
    title: "Block buyers",
    fields: [buyersField(false)],
    confirm: "Continue",
    submit: async (values) => {
      const { buyers, withoutOrder } = await resolveBuyers(slug, /** @type {string[]} */ (values.buyers));
      if (buyers.length === 0) throw new Error("Enter at least one buyer ID.");
      const remark = `These IDs have no order in this sale, so check their spelling: ${formatIds(withoutOrder)}.`;
      if (!(await askToBlock(slug, buyers, withoutOrder.length > 0 ? remark : ""))) throw new ValidationError();
    },
  });
}

/**
 * @param {string} slug
 * @param {string} buyer
 */
export function unblock(slug, buyer) {
  return callApi(apiPath("sales", slug, "blocked", buyer), "DELETE");
}

/**
 * @param {string[]} buyers
 * @param {...string} list The path of the list of blocked buyers.
 */
export async function blockEach(buyers, ...list) {
  for (let i = 0; i < buyers.length; i += REQUESTS_AT_ONCE) {
    const some = buyers.slice(i, i + REQUESTS_AT_ONCE);
    await Promise.all(some.map((buyer) => callApi(apiPath(...list, buyer), "PUT")));
  }
}
