// @ts-check
// Cancelling one order or many. Each is tried first, so that the question can say what will happen.

import { call, path } from "./api.js";
import { flagField, listField, textField } from "./fields.js";
import { counted, formatLines, formatMoney } from "./format.js";
import { ask } from "./forms.js";

/** @import { Minor, Order, Sale } from "./api.js" */

/**
 * @typedef {object} Outcome
 * @property {number} cancelled
 * @property {number} skipped
 * @property {number} units
 * @property {number} with_other_lines
 * @property {Minor} refund_due_minor
 * @property {string[]} unmatched
 * @property {string[]} ids The first thousand.
 */

/**
 * @param {Sale} sale
 * @param {object} request
 * @returns {Promise<Outcome>}
 */
function send(sale, request) {
  return call(path("sales", sale.slug, "cancellations"), "POST", request);
}

function optionFields() {
  return [
    flagField("restock", true, { label: "Put the units back on sale" }),
    textField("note", "", { label: "Note for the log", optional: true }),
  ];
}

/**
 * @param {Outcome} outcome
 * @param {Sale} sale
 */
function moneyLine({ refund_due_minor: due }, sale) {
  return Number(due) > 0 ? `${formatMoney(due, sale)} will be due back to buyers.` : "No money will be due back.";
}

/**
 * @param {Order} order
 * @param {Sale} sale
 */
export async function askToCancelOrder(order, sale) {
  // An order that is paid while the question is open is left alone.
  const request = { ids: [order.id], even_if_confirmed: order.status === "confirmed" };
  const outcome = await send(sale, { ...request, dry_run: true });
  await ask({
    title: `Cancel this ${order.status} order?`,
    text: [`${order.buyer} loses ${formatLines(order.lines)}.`, moneyLine(outcome, sale)],
    fields: optionFields().reverse(),
    confirm: "Cancel the order",
    final: true,
    submit: async (options) => {
      const done = await send(sale, { ...request, ...options });
      if (done.skipped > 0) throw new Error("It has just been paid, and was not cancelled. Go back, and look again.");
    },
  });
}

/**
 * Cancels no more than the question has said, although the sale has gone on while it was open.
 * @param {Sale} sale
 * @param {object} request
 * @param {Outcome} previewed
 */
async function cancelAsPreviewed(sale, request, previewed) {
  const hasAllIds = previewed.ids.length === previewed.cancelled;
  const narrowed = hasAllIds ? { ...request, ids: previewed.ids } : request;
  const now = await send(sale, { ...narrowed, dry_run: true });
  const isMoreDue = BigInt(now.refund_due_minor) > BigInt(previewed.refund_due_minor);
  if (isMoreDue || now.cancelled !== previewed.cancelled) {
    throw new Error(
      "The orders have changed, so nothing was cancelled. Go back and look again, or pause the sale first.",
    );
  }
  await send(sale, narrowed);
}

/** @param {Sale} sale */
export function askToCancelMany(sale) {
  /** @param {Record<string, import("./fields.js").Value>} values */
  async function preview({ buyers, ids, sku, ...options }) {
    const given = (/** @type {unknown} */ list) => (Array.isArray(list) && list.length > 0 ? list : undefined);
    const request = { buyers: given(buyers), ids: given(ids), sku: sku || undefined, ...options };
    if (!request.buyers && !request.ids && !request.sku) throw new Error("Name buyers, orders or an item.");
    const outcome = await send(sale, { ...request, dry_run: true });
    const remarks = remarksOn(outcome);
    if (outcome.cancelled === 0) throw new Error(["No order would be cancelled.", ...remarks].join(" "));

    const fate = options.restock ? "go back on sale" : "be taken out of the stock";
    const done = await ask({
      title: `Cancel ${counted(outcome.cancelled, "order")}?`,
      text: [`${counted(outcome.units, "unit")} will ${fate}.`, moneyLine(outcome, sale), ...remarks],
      confirm: `Cancel ${counted(outcome.cancelled, "order")}`,
      final: true,
      submit: () => cancelAsPreviewed(sale, request, outcome),
    });
    if (!done) throw new Error("Nothing was cancelled.");
  }

  return ask({
    title: "Cancel orders",
    text: ["An order must match everything that you fill in. You will see what that comes to first."],
    fields: [
      listField("buyers", [], { label: "Buyers", hint: "One on each line.", lines: true }),
      listField("ids", [], { label: "Orders' ids", hint: "One on each line.", lines: true }),
      textField("sku", "", { optional: true }),
      flagField("even_if_confirmed", false, { label: "Paid orders too" }),
      ...optionFields(),
    ],
    confirm: "Preview",
    submit: preview,
  });
}

/** @param {Outcome} outcome */
function remarksOn({ skipped, with_other_lines: baskets, unmatched }) {
  return [
    skipped ? `${counted(skipped, "paid order")} will be left alone.` : "",
    baskets ? `With other items in them, which go too: ${counted(baskets, "order")}.` : "",
    unmatched.length ? `No order was found for: ${unmatched.slice(0, 10).join(", ")}.` : "",
  ].filter(Boolean);
}
