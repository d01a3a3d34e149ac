// The dialogs that erase personal data. Each dialog first sends a dry run, to show what will be lost.

import { apiPath, callApi } from "./api.js";
import { showOutcome } from "./banners.js";
import { ValidationError, checkboxField } from "./fields.js";
import { formatCount, formatMoney, pluralize } from "./format.js";
import { openDialog } from "./forms.js";

/** @import { Sale, Schemas } from "./api.js" */

/**
 * @param {string} title
 * @param {string} scope Says whose orders are erased.
 * @param {(dryRun: boolean) => Promise<Schemas["Erased"]>} send
 */
async function previewAndErase(title, scope, send, warning = "") {
  const preview = await send(true);
  return openDialog({
    title,
    text: [
      `This removes the buyer's ID, the metadata and the notes from ${scope}.`,
      `Orders to erase: ${formatCount(preview.orders)}. All amounts and totals are kept.`,
      "An erased buyer also disappears from the list of blocked buyers.",
      warning,
      preview.kept_orders > 0 ? `Orders that stay as they are: ${formatCount(preview.kept_orders)}.` : "",
      preview.confirmed_with_metadata > 0
        ? "Confirmed orders that lose their metadata, such as a delivery address: " +
          `${formatCount(preview.confirmed_with_metadata)}. Check that you have shipped these orders.`
        : "",
      preview.live_sales.length > 0
        ? `The buyer's data stays in these sales, which are not closed: ${preview.live_sales.join(", ")}.`
        : "",
    ],
    confirm: "Erase",
    irreversible: true,
    submit: async () => showOutcome(`Erased: ${pluralize((await send(false)).orders, "order")}.`),
  });
}

/** @param {string} buyer */
export function askToEraseBuyer(buyer) {
  return previewAndErase(`Erase ${buyer}?`, "this buyer's orders in every closed sale", (preview) => {
    return callApi(`${apiPath("buyers", buyer)}?closed_only=true&dry_run=${preview}`, "DELETE", undefined, { preview });
  });
}

/** @param {Sale} sale */
export function askToEraseSale(sale) {
  const label = "Keep the data of buyers who have a confirmed order or a refund due";
  return openDialog({
    title: "Erase the buyers' data",
    text: ["You will see a preview first."],
    fields: [checkboxField("keep_confirmed", true, { label })],
    confirm: "Preview",
    submit: async (body) => {
      /** @param {boolean} preview */
      const send = (preview) => {
        return callApi(`${apiPath("sales", sale.slug, "erasure")}?dry_run=${preview}`, "POST", body, { preview });
      };
      const due = sale.totals.refund_due_minor;
      const losesNames = !body.keep_confirmed && Number(due) > 0;
      const warning = losesNames ? `You must still refund ${formatMoney(due, sale)}, and will not see to whom.` : "";
      const isDone = await previewAndErase(`Erase the buyers of ${sale.title}?`, "this sale's orders", send, warning);
      if (!isDone) throw new ValidationError();
    },
  });
}
