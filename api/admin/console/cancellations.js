// The dialog that cancels many orders. The dialog first sends a dry run, to show what will happen.

import { apiPath, callApi, codeOf } from "./api.js";
import { showOutcome } from "./banners.js";
import { buyersField, resolveBuyers } from "./buyers.js";
import { checkboxField, listField, noteField, textField } from "./fields.js";
import { formatIds, pluralize } from "./format.js";
import { openDialog } from "./forms.js";
import { fateOfUnits, refundText, restockField } from "./order-cancel.js";

/** @import { Sale, Schemas } from "./api.js" */
/** @import { Value } from "./fields.js" */

/**
 * @param {Sale} sale
 * @param {Schemas["Cancellations"]} request
 * @returns {Promise<Schemas["Cancelled"]>}
 */
function postCancellation(sale, request) {
  return callApi(apiPath("sales", sale.slug, "cancellations"), "POST", request, { preview: request.dry_run });
}

/**
 * Asks for confirmation, and cancels the orders that the user saw in a preview. Orders may have changed since the
 * preview, so the dry run is repeated first. If more orders would be cancelled, or more money refunded, nothing is
 * cancelled.
 * @param {Sale} sale
 * @param {Schemas["Cancellations"]} request
 * @param {Schemas["Cancelled"]} previewed
 */
async function confirmAndCancel(sale, request, previewed) {
  const hasAllIds = previewed.ids.length === previewed.cancelled; // The API lists only the first 1,000 IDs.
  const narrowed = hasAllIds ? { ...request, ids: previewed.ids } : request;
  const orders = pluralize(previewed.cancelled, "order");
  let mayHaveRun = false;

  async function submit() {
    const now = await postCancellation(sale, { ...narrowed, dry_run: true });
    // After a lost response, some or all of the orders are already cancelled, so the dry run finds fewer orders. If the
    // request has no IDs, the orders that it finds now could also be new orders, which the user has not seen.
    const isRest = mayHaveRun && (hasAllIds || now.cancelled === 0);
    const isAsPreviewed = isRest || now.cancelled === previewed.cancelled;
    if (!isAsPreviewed || BigInt(now.refund_due_minor) > BigInt(previewed.refund_due_minor)) {
      const effect = mayHaveRun ? "this attempt cancelled nothing" : "nothing was cancelled";
      throw new Error(`The orders have changed, so ${effect}. Go back and preview again, or pause the sale first.`);
    }
    const result = await postCancellation(sale, narrowed).catch((error) => {
      mayHaveRun ||= codeOf(error) === "unavailable" || codeOf(error) === "internal";
      throw error;
    });
    const skipped = hasAllIds ? result.skipped : Math.max(0, result.skipped - previewed.skipped);
    const remark = skipped ? ` ${pluralize(skipped, "order")} had just been paid, and stayed confirmed.` : "";
    const count = mayHaveRun ? previewed.cancelled - skipped : result.cancelled;
    showOutcome(`Cancelled: ${pluralize(count, "order")}.${remark}`);
  }

  const fate = `${pluralize(previewed.units, "unit")} will ${fateOfUnits(sale, Boolean(request.restock))}.`;
  const isDone = await openDialog({
    title: `Cancel ${orders}?`,
    text: [previewed.units ? fate : "", refundText(previewed.refund_due_minor, sale), ...previewRemarks(previewed)],
    confirm: `Cancel ${orders}`,
    irreversible: true,
    submit,
  });
  if (isDone) return;
  throw new Error(
    mayHaveRun
      ? "Some or all of the orders may have been cancelled. Preview again to find out."
      : "Nothing was cancelled.",
  );
}

/** @param {Sale} sale */
export function askToCancelMany(sale) {
  /** @param {Record<string, Value>} values */
  async function preview({ buyers: buyerLines, ids: idLines, sku, ...options }) {
    const ids = /** @type {string[]} */ (idLines).flatMap((line) => line.split(/[\s,;]+/)).filter(Boolean);
    const foreign = ids.find((id) => !new RegExp(`^${sale.slug}\\.[\\w-]{30}$`).test(id));
    if (foreign) throw new Error(`"${foreign}" is not the ID of an order in this sale.`);
    const { buyers } = await resolveBuyers(sale.slug, /** @type {string[]} */ (buyerLines));
    const nonEmpty = (/** @type {string[]} */ list) => (list.length > 0 ? list : undefined);
    const request = { buyers: nonEmpty(buyers), ids: nonEmpty(ids), sku: sku ? String(sku) : undefined, ...options };
    if (!request.buyers && !request.ids && !request.sku) throw new Error("Enter buyer IDs, order IDs or a SKU.");
    const outcome = await postCancellation(sale, { ...request, dry_run: true });
    if (outcome.cancelled === 0)
      throw new Error(["No order would be cancelled.", ...previewRemarks(outcome)].join(" "));
    await confirmAndCancel(sale, request, outcome);
  }

  return openDialog({
    title: "Cancel orders",
    text: ["Only orders that match all the filters you fill in are cancelled. You will see a preview first."],
    fields: [
      buyersField(true),
      listField("ids", [], {
        label: "Order IDs",
        hint: "Separate the IDs with commas or line breaks.",
        multiline: true,
      }),
      textField("sku", "", { optional: true }),
      checkboxField("even_if_confirmed", false, { label: "Also cancel confirmed orders" }),
      restockField(sale),
      noteField(),
    ],
    confirm: "Preview",
    submit: preview,
  });
}

/** @param {Schemas["Cancelled"]} outcome */
function previewRemarks({ matched, cancelled, skipped, with_other_lines: baskets, unmatched }) {
  const ended = matched - cancelled - skipped;
  return [
    skipped ? `${pluralize(skipped, "paid order")} will not be cancelled.` : "",
    ended ? `Already cancelled or failed: ${pluralize(ended, "order")}.` : "",
    baskets ? `Other items in ${pluralize(baskets, "order")} will be cancelled too.` : "",
    unmatched.length ? `No order was found for: ${formatIds(unmatched)}.` : "",
  ].filter(Boolean);
}
