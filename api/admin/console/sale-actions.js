// The actions that an operator can take on a sale: pause, resume, edit, end, draw, erase and delete.

import { apiPath, callApi, fetchSale, serverNow } from "./api.js";
import { navigate } from "./dom.js";
import { askToEraseSale } from "./erasures.js";
import { textField } from "./fields.js";
import { formatMoney, formatTime, pluralize } from "./format.js";
import { openDialog, openEditDialog } from "./forms.js";
import { isInEarlyAccess, isOver } from "./sale-list.js";
import { linkTimes, settingsWarnings, watchBasketLimit } from "./sale-warnings.js";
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
    resume: (sku) => askToResume(current, sku),
    edit: () => askToEditSale(current),
    end: () => askToEnd(current),
    drawNow: () => askToDraw(current),
    erase: () => askToEraseSale(current()),
    delete: () => askToDelete(current()),
  };
}

/**
 * @param {Sale} sale
 * @param {Schemas["SaleEdit"]} settings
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
 * @param {() => Sale} current
 * @param {string} sku
 */
function askToResume(current, sku) {
  function effect() {
    const sale = current();
    if (isOver(sale)) return "The sale has ended, so buyers still cannot order.";
    if (sku && sale.paused) return "The whole sale is paused, so buyers still cannot order this item.";
    if (isInEarlyAccess(sale)) return "Buyers with early access will be able to order immediately.";
    const start = formatTime(sale.early_starts_at ?? sale.starts_at);
    if (sale.state === "scheduled") return `The sale has not started yet. The first orders are possible on ${start}.`;
    const serves = sale.totals.waiting > 0 && sale.draw?.state !== "pending";
    return `Buyers will be able to order immediately.${serves ? " Available units will go to the waiting orders." : ""}`;
  }
  return openDialog({
    title: `Resume ${sku || current().title}?`,
    text: () => [effect()],
    confirm: "Resume",
    submit: () => setPaused(current(), sku, false),
  });
}

/** @param {() => Sale} current */
function askToEditSale(current) {
  const sale = current();
  const drawIsOver = new Date(sale.draw_at ?? "") <= serverNow();
  const fields = settingsFields(sale, () => sale).filter(({ name }) => name !== "draw_at" || !drawIsOver);
  linkTimes(fields);
  watchBasketLimit(fields);
  return openEditDialog({
    title: `Edit ${sale.title}`,
    text: ["Orders that already have their units keep those units, and their payment deadlines."],
    fields,
    original: sale,
    load: () => fetchSale(sale.slug),
    formatValue: (name, value) => formatSetting(name, value, sale),
    warningsFor: (changes) => settingsWarnings(changes, current()),
    save: (body) => patchSale(sale, body),
  });
}

/** @param {() => Sale} current */
function askToEnd(current) {
  function text() {
    const { totals, draw } = current();
    return [
      "The sale will accept no more orders.",
      totals.unpaid ? `${pluralize(totals.unpaid, "unpaid order")} can still be paid within the payment window.` : "",
      totals.waiting ? `${pluralize(totals.waiting, "waiting order")} will fail, even if you reopen the sale.` : "",
      draw?.state === "pending" && new Date(draw.draw_at) > serverNow() ? "There will be no draw." : "",
      totals.unpaid
        ? "The sale closes for good when no unpaid orders are left. Until then, you can reopen it by editing its end."
        : "No order is unpaid, so the sale closes for good after a few seconds.",
    ];
  }
  return openDialog({
    title: `End ${current().title} now?`,
    text,
    confirm: "End the sale",
    submit: () => patchSale(current(), { ends_at: serverNow().toISOString() }),
  });
}

/** @param {() => Sale} current */
function askToDraw(current) {
  return openDialog({
    title: "Run the draw now?",
    text: () => [
      `The draw will include ${pluralize(current().totals.waiting, "order")}.`,
      "Later orders will join the end of the waiting list.",
    ],
    confirm: "Draw now",
    irreversible: true,
    submit: () => patchSale(current(), { draw_at: serverNow().toISOString() }),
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
