// The actions that an operator can take on a sale: pause, resume, edit, end, draw and delete.

import { call, fetchSale, path, serverNow } from "./api.js";
import { go } from "./dom.js";
import { textField } from "./fields.js";
import { counted, formatMoney } from "./format.js";
import { ask, askToEdit } from "./forms.js";
import { settingsFields, wordSetting } from "./settings.js";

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
function change(sale, settings) {
  return call(path("sales", sale.slug), "PATCH", settings);
}

/**
 * @param {Sale} sale
 * @param {string} sku The item to pause or resume. An empty string means the whole sale.
 * @param {boolean} paused
 */
function setPaused(sale, sku, paused) {
  return sku ? call(path("sales", sale.slug, "items", sku), "PATCH", { paused }) : change(sale, { paused });
}

/**
 * Asks for confirmation before resuming. The Resume button replaces the Pause button as soon as anyone pauses, so a
 * user who meant to pause could press Resume by mistake.
 * @param {Sale} sale
 * @param {string} sku
 */
function askToResume(sale, sku) {
  return ask({
    title: `Resume ${sku || sale.title}?`,
    text: ["Buyers will be able to order immediately, and free units will go to the orders on the waiting list."],
    confirm: "Resume",
    submit: () => setPaused(sale, sku, false),
  });
}

/** @param {Sale} sale */
function askToEditSale(sale) {
  const fields = settingsFields(sale);
  return askToEdit({
    title: `Edit ${sale.title}`,
    text: ["Your changes do not affect existing orders."],
    fields,
    seen: sale,
    load: () => fetchSale(sale.slug),
    word: (name, value) => wordSetting(name, value, sale),
    save: (changes) => {
      // A time in the past would end the sale or start the draw at once. Those actions have their own buttons, which
      // warn the user first.
      for (const name of ["ends_at", "draw_at"]) {
        if (new Date(String(changes[name])) <= serverNow()) throw new Error(`${name} must not be in the past`);
      }
      return change(sale, changes);
    },
  });
}

/** @param {Sale} sale */
function askToEnd(sale) {
  const { unpaid, waiting } = sale.totals;
  const voids = sale.draw?.state === "pending" && new Date(sale.draw.draw_at) > serverNow();
  return ask({
    title: `End ${sale.title} now?`,
    text: [
      "The sale will accept no more orders. It will close permanently when no unpaid orders are left.",
      unpaid ? `${counted(unpaid, "unpaid order")} can still be paid within the payment window.` : "",
      waiting ? `${counted(waiting, "waiting order")} will fail.` : "",
      voids ? "There will be no draw." : "",
    ],
    confirm: "End the sale",
    final: true,
    submit: () => change(sale, { ends_at: serverNow().toISOString() }),
  });
}

/** @param {Sale} sale */
function askToDraw(sale) {
  return ask({
    title: "Run the draw now?",
    text: [
      `The draw will include ${counted(sale.totals.waiting, "order")}.`,
      "Later orders will join the end of the waiting list.",
    ],
    confirm: "Draw now",
    final: true,
    submit: () => change(sale, { draw_at: serverNow().toISOString() }),
  });
}

/** @param {Sale} sale */
async function askToDelete(sale) {
  const { waiting, unpaid, confirmed, expired, cancelled, failed, takings_minor: takings } = sale.totals;
  const orders = waiting + unpaid + confirmed + expired + cancelled + failed;
  if (orders > 0 && sale.state !== "closed")
    throw new Error("This sale has orders. End the sale and wait until it has closed before you delete it.");

  const revenue = formatMoney(takings, sale);
  const loss = `This also deletes ${counted(orders, "order")} and the record of ${revenue} in takings.`;
  const deleted = await ask({
    title: `Delete ${sale.title}?`,
    text: [orders ? `${loss} Export the orders first.` : "This sale has no orders. You can use its short name again."],
    fields: orders ? [textField("confirm", "", { label: `Type ${sale.slug} to confirm` })] : [],
    confirm: "Delete the sale",
    final: true,
    submit: ({ confirm = "" }) =>
      call(`${path("sales", sale.slug)}?confirm=${encodeURIComponent(String(confirm))}`, "DELETE"),
  });
  if (deleted) go();
}
