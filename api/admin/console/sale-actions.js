// The actions that an operator can take on a sale: pause, resume, edit, end, draw and delete.

import { apiPath, callApi, fetchSale, serverNow } from "./api.js";
import { navigate } from "./dom.js";
import { textField } from "./fields.js";
import { formatMoney, pluralize } from "./format.js";
import { openDialog, openEditDialog } from "./forms.js";
import { formatSetting, settingsFields } from "./settings-fields.js";

/** @import { Sale, Schemas } from "./api.js" */
/** @import { Actions } from "./dom.js" */

/**
 * @param {() => Sale} current
 * @returns {Actions}
 */
export function saleActions(current) {
  return {
    pause: (sku) => setPaused(current(), sku, true),
    resume: (sku) => askToResume(current(), sku),
    edit: () => askToEditSale(current()),
    end: () => askToEnd(current()),
    drawNow: () => askToDraw(current()),
    delete: () => askToDelete(current()),
  };
}

/**
 * @param {Sale} sale
 * @param {Schemas["SaleChange"]} settings
 */
function patchSale(sale, settings) {
  return callApi(apiPath("sales", sale.slug), "PATCH", settings);
}

/**
 * @param {Sale} sale
 * @param {string} sku The item to pause or resume. An empty string means the whole sale.
 * @param {boolean} paused
 */
function setPaused(sale, sku, paused) {
  return sku ? callApi(apiPath("sales", sale.slug, "items", sku), "PATCH", { paused }) : patchSale(sale, { paused });
}

/**
 * Asks for confirmation before resuming a sale or an item, because an operator can press "Resume" by accident. Suppose
 * that two operators both want to pause a sale. After the first operator presses "Pause", the same button changes to
 * "Resume" on the second operator's screen. The second operator may press that button without noticing the change.
 * @param {Sale} sale
 * @param {string} sku
 */
function askToResume(sale, sku) {
  return openDialog({
    title: `Resume ${sku || sale.title}?`,
    text: ["Buyers will be able to order immediately. Available units will go to the orders on the waiting list."],
    confirm: "Resume",
    submit: () => setPaused(sale, sku, false),
  });
}

/** @param {Sale} sale */
function askToEditSale(sale) {
  const fields = settingsFields(sale);
  return openEditDialog({
    title: `Edit ${sale.title}`,
    text: ["Your changes do not affect existing orders."],
    fields,
    original: sale,
    load: () => fetchSale(sale.slug),
    formatValue: (name, value) => formatSetting(name, value, sale),
    save: (changes) => {
      // Refuse an end time or draw time in the past. Such a time would end the sale or start the draw without a
      // warning. The console has separate buttons for ending and drawing, which show a warning first.
      for (const name of ["ends_at", "draw_at"]) {
        if (new Date(String(changes[name])) <= serverNow()) throw new Error(`${name} must not be in the past`);
      }
      return patchSale(sale, changes);
    },
  });
}

/** @param {Sale} sale */
function askToEnd(sale) {
  const { unpaid, waiting } = sale.totals;
  const cancelsDraw = sale.draw?.state === "pending" && new Date(sale.draw.draw_at) > serverNow();
  return openDialog({
    title: `End ${sale.title} now?`,
    text: [
      "The sale will accept no more orders. The sale will close permanently when no unpaid orders are left.",
      unpaid ? `${pluralize(unpaid, "unpaid order")} can still be paid within the payment window.` : "",
      waiting ? `${pluralize(waiting, "waiting order")} will fail.` : "",
      cancelsDraw ? "There will be no draw." : "",
    ],
    confirm: "End the sale",
    irreversible: true,
    submit: () => patchSale(sale, { ends_at: serverNow().toISOString() }),
  });
}

/** @param {Sale} sale */
function askToDraw(sale) {
  return openDialog({
    title: "Run the draw now?",
    text: [
      `The draw will include ${pluralize(sale.totals.waiting, "order")}.`,
      "Later orders will join the end of the waiting list.",
    ],
    confirm: "Draw now",
    irreversible: true,
    submit: () => patchSale(sale, { draw_at: serverNow().toISOString() }),
  });
}

/** @param {Sale} sale */
async function askToDelete(sale) {
  const { waiting, unpaid, confirmed, expired, cancelled, failed, takings_minor: takings } = sale.totals;
  const orders = waiting + unpaid + confirmed + expired + cancelled + failed;
  if (orders > 0 && sale.state !== "closed") {
    throw new Error("This sale has orders. End the sale and wait until it has closed before you delete it.");
  }

  const revenue = formatMoney(takings, sale);
  const loss = `This also deletes ${pluralize(orders, "order")} and the record of payments worth ${revenue}.`;
  const deleted = await openDialog({
    title: `Delete ${sale.title}?`,
    text: [
      orders
        ? `${loss} Export the orders first.`
        : "This sale has no orders. After you delete the sale, a new sale can use the same short name in its URLs.",
    ],
    fields: orders ? [textField("confirm", "", { label: `Type ${sale.slug} to confirm` })] : [],
    confirm: "Delete the sale",
    irreversible: true,
    submit: ({ confirm = "" }) =>
      callApi(`${apiPath("sales", sale.slug)}?confirm=${encodeURIComponent(String(confirm))}`, "DELETE"),
  });
  if (deleted) navigate();
}
