// The dialogs that cancel one order or many orders. They first send a dry run, so that they can show what will happen.

import { call, path } from "./api.js";
import { flagField, listField, noteField, textField } from "./fields.js";
import { counted, formatLines, formatMoney } from "./format.js";
import { ask } from "./forms.js";

/** @import { Order, Sale, Schemas } from "./api.js" */
/** @import { Value } from "./fields.js" */

/**
 * @param {Sale} sale
 * @param {Schemas["Cancellations"]} request
 * @returns {Promise<Schemas["Cancelled"]>}
 */
function send(sale, request) {
  return call(path("sales", sale.slug, "cancellations"), "POST", request);
}

function optionFields() {
  return [flagField("restock", true, { label: "Put the units back on sale" }), noteField()];
}

/**
 * @param {Schemas["Cancelled"]} outcome
 * @param {Sale} sale
 */
function moneyLine({ refund_due_minor: due }, sale) {
  return Number(due) > 0 ? `${formatMoney(due, sale)} will need to be refunded.` : "No refund will be needed.";
}

/**
 * @param {Order} order
 * @param {Sale} sale
 */
export async function askToCancelOrder(order, sale) {
  // If an unpaid order gets paid while the dialog is open, this request does not cancel it.
  const request = { ids: [order.id], even_if_confirmed: order.status === "confirmed" };
  const outcome = await send(sale, { ...request, dry_run: true });
  await ask({
    title: `Cancel this ${order.status} order?`,
    text: [`${order.buyer} will not get ${formatLines(order.lines)}.`, moneyLine(outcome, sale)],
    fields: optionFields().reverse(),
    confirm: "Cancel the order",
    final: true,
    submit: async (options) => {
      const done = await send(sale, { ...request, ...options });
      if (done.skipped > 0)
        throw new Error("The order has just been paid, so it was not cancelled. Go back and check the order.");
    },
  });
}

/**
 * Cancels the orders that the preview showed. Orders may have changed while the dialog was open, so this repeats the
 * dry run first. It cancels nothing if the number of orders differs or the refunds have grown.
 * @param {Sale} sale
 * @param {Schemas["Cancellations"]} request
 * @param {Schemas["Cancelled"]} previewed
 */
async function cancelAsPreviewed(sale, request, previewed) {
  const hasAllIds = previewed.ids.length === previewed.cancelled; // The API lists only the first 1,000 IDs.
  const narrowed = hasAllIds ? { ...request, ids: previewed.ids } : request;
  const now = await send(sale, { ...narrowed, dry_run: true });
  const isMoreDue = BigInt(now.refund_due_minor) > BigInt(previewed.refund_due_minor);
  if (isMoreDue || now.cancelled !== previewed.cancelled) {
    throw new Error(
      "The orders have changed, so nothing was cancelled. Go back and preview again, or pause the sale first.",
    );
  }
  await send(sale, narrowed);
}

/** @param {Sale} sale */
export function askToCancelMany(sale) {
  /** @param {Record<string, Value>} values */
  async function preview({ buyers, ids, sku, ...options }) {
    const given = (/** @type {Value} */ list) => (Array.isArray(list) && list.length > 0 ? list : undefined);
    const request = { buyers: given(buyers), ids: given(ids), sku: sku ? String(sku) : undefined, ...options };
    if (!request.buyers && !request.ids && !request.sku) throw new Error("Enter buyer IDs, order IDs or a SKU.");
    const outcome = await send(sale, { ...request, dry_run: true });
    const remarks = remarksOn(outcome);
    if (outcome.cancelled === 0) throw new Error(["No order would be cancelled.", ...remarks].join(" "));

    const fate = options.restock ? "go back on sale" : "be removed from the stock";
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
    text: ["Only orders that match all the filters you fill in are cancelled. You will see a preview first."],
    fields: [
      listField("buyers", [], { label: "Buyer IDs", hint: "One ID per line.", lines: true }),
      listField("ids", [], { label: "Order IDs", hint: "One ID per line.", lines: true }),
      textField("sku", "", { optional: true }),
      flagField("even_if_confirmed", false, { label: "Also cancel paid orders" }),
      ...optionFields(),
    ],
    confirm: "Preview",
    submit: preview,
  });
}

/** @param {Schemas["Cancelled"]} outcome */
function remarksOn({ skipped, with_other_lines: baskets, unmatched }) {
  return [
    skipped ? `${counted(skipped, "paid order")} will not be cancelled.` : "",
    baskets ? `Other items in ${counted(baskets, "order")} will be cancelled too.` : "",
    unmatched.length ? `No order was found for: ${unmatched.slice(0, 10).join(", ")}.` : "",
  ].filter(Boolean);
}
