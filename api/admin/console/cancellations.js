// The dialogs that cancel one order or many orders. Each dialog first sends a dry run, to show what will happen.

import { apiPath, callApi } from "./api.js";
import { checkboxField, listField, noteField, textField } from "./fields.js";
import { formatLines, formatMoney, pluralize } from "./format.js";
import { openDialog } from "./forms.js";

/** @import { Order, Sale, Schemas } from "./api.js" */
/** @import { Value } from "./fields.js" */

/**
 * @param {Sale} sale
 * @param {Schemas["Cancellations"]} request
 * @returns {Promise<Schemas["Cancelled"]>}
 */
function postCancellation(sale, request) {
  return callApi(apiPath("sales", sale.slug, "cancellations"), "POST", request);
}

function optionFields() {
  return [checkboxField("restock", true, { label: "Put the units back on sale" }), noteField()];
}

/**
 * @param {Schemas["Cancelled"]} outcome
 * @param {Sale} sale
 */
function refundText({ refund_due_minor: due }, sale) {
  return Number(due) > 0 ? `${formatMoney(due, sale)} will need to be refunded.` : "No refund will be needed.";
}

/**
 * @param {Order} order
 * @param {Sale} sale
 */
export async function askToCancelOrder(order, sale) {
  // The buyer may pay while the dialog is open, which makes the order "confirmed". The server must not cancel such an
  // order. So `even_if_confirmed` is true only if the order was already confirmed when the dialog opened.
  const request = { ids: [order.id], even_if_confirmed: order.status === "confirmed" };
  const outcome = await postCancellation(sale, { ...request, dry_run: true });
  await openDialog({
    title: `Cancel this ${order.status} order?`,
    text: [`This cancels ${order.buyer}'s order for ${formatLines(order.lines)}.`, refundText(outcome, sale)],
    fields: optionFields().reverse(),
    confirm: "Cancel the order",
    irreversible: true,
    submit: async (options) => {
      const done = await postCancellation(sale, { ...request, ...options });
      if (done.skipped > 0) {
        throw new Error("The order has just been paid, so it was not cancelled. Go back and check the order.");
      }
    },
  });
}

/**
 * Cancels the orders that the user saw in a preview (a dry run). Orders may have changed since the preview, so this
 * function first repeats the dry run. If the number of orders has changed or the total refund has grown, nothing is
 * cancelled.
 * @param {Sale} sale
 * @param {Schemas["Cancellations"]} request
 * @param {Schemas["Cancelled"]} previewed
 */
async function cancelAsPreviewed(sale, request, previewed) {
  const hasAllIds = previewed.ids.length === previewed.cancelled; // The API lists only the first 1,000 IDs.
  const narrowed = hasAllIds ? { ...request, ids: previewed.ids } : request;
  const now = await postCancellation(sale, { ...narrowed, dry_run: true });
  const refundsHaveGrown = BigInt(now.refund_due_minor) > BigInt(previewed.refund_due_minor);
  if (refundsHaveGrown || now.cancelled !== previewed.cancelled) {
    throw new Error(
      "The orders have changed, so nothing was cancelled. Go back and preview again, or pause the sale first.",
    );
  }
  await postCancellation(sale, narrowed);
}

/** @param {Sale} sale */
export function askToCancelMany(sale) {
  /** @param {Record<string, Value>} values */
  async function preview({ buyers, ids, sku, ...options }) {
    const nonEmpty = (/** @type {Value} */ list) => (Array.isArray(list) && list.length > 0 ? list : undefined);
    const request = { buyers: nonEmpty(buyers), ids: nonEmpty(ids), sku: sku ? String(sku) : undefined, ...options };
    if (!request.buyers && !request.ids && !request.sku) throw new Error("Enter buyer IDs, order IDs or a SKU.");
    const outcome = await postCancellation(sale, { ...request, dry_run: true });
    const remarks = previewRemarks(outcome);
    if (outcome.cancelled === 0) throw new Error(["No order would be cancelled.", ...remarks].join(" "));

    const effect = options.restock ? "go back on sale" : "be removed from the stock";
    const done = await openDialog({
      title: `Cancel ${pluralize(outcome.cancelled, "order")}?`,
      text: [`${pluralize(outcome.units, "unit")} will ${effect}.`, refundText(outcome, sale), ...remarks],
      confirm: `Cancel ${pluralize(outcome.cancelled, "order")}`,
      irreversible: true,
      submit: () => cancelAsPreviewed(sale, request, outcome),
    });
    if (!done) throw new Error("Nothing was cancelled.");
  }

  return openDialog({
    title: "Cancel orders",
    text: ["Only orders that match all the filters you fill in are cancelled. You will see a preview first."],
    fields: [
      listField("buyers", [], { label: "Buyer IDs", hint: "One ID per line.", multiline: true }),
      listField("ids", [], { label: "Order IDs", hint: "One ID per line.", multiline: true }),
      textField("sku", "", { optional: true }),
      checkboxField("even_if_confirmed", false, { label: "Also cancel paid orders" }),
      ...optionFields(),
    ],
    confirm: "Preview",
    submit: preview,
  });
}

/** @param {Schemas["Cancelled"]} outcome */
function previewRemarks({ skipped, with_other_lines: baskets, unmatched }) {
  return [
    skipped ? `${pluralize(skipped, "paid order")} will not be cancelled.` : "",
    baskets ? `Other items in ${pluralize(baskets, "order")} will be cancelled too.` : "",
    unmatched.length ? `No order was found for: ${unmatched.slice(0, 10).join(", ")}.` : "",
  ].filter(Boolean);
}
