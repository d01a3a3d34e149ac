// @ts-check
// What an operator can do to a whole sale.

import { call, fetchSale, path, serverNow } from "./api.js";
import { go } from "./dom.js";
import { textField } from "./fields.js";
import { counted, formatMoney } from "./format.js";
import { ask, askToEdit } from "./forms.js";
import { settingsFields, wordSetting } from "./settings.js";

/** @import { Sale } from "./api.js" */

/**
 * @param {() => Sale} current
 * @returns {import("./dom.js").Actions}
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
 * @param {object} settings
 */
function change(sale, settings) {
  return call(path("sales", sale.slug), "PATCH", settings);
}

/**
 * @param {Sale} sale
 * @param {string} sku Empty for the whole sale.
 * @param {boolean} paused
 */
function setPaused(sale, sku, paused) {
  return sku ? call(path("sales", sale.slug, "items", sku), "PATCH", { paused }) : change(sale, { paused });
}

/**
 * It asks, since whoever meant to pause may have met this button in place of the other.
 * @param {Sale} sale
 * @param {string} sku
 */
function askToResume(sale, sku) {
  return ask({
    title: `Resume ${sku || sale.title}?`,
    text: ["It is paused. If you resume it, buyers can order at once, and those who wait are served."],
    confirm: "Resume",
    submit: () => setPaused(sale, sku, false),
  });
}

/** @param {Sale} sale */
function askToEditSale(sale) {
  const fields = settingsFields(sale);
  return askToEdit({
    title: `Edit ${sale.title}`,
    text: ["Orders that exist stay as they are."],
    fields,
    seen: sale,
    load: () => fetchSale(sale.slug),
    word: (name, value) => wordSetting(name, value, sale),
    save: (changes) => {
      // These would end the sale or make its draw, for which there are buttons that say so.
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
      "It takes no more orders, and closes for good once no order is unpaid.",
      unpaid ? `${counted(unpaid, "unpaid order")} can still be paid in time.` : "",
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
    title: "Make the draw now?",
    text: [
      `It is drawn among ${counted(sale.totals.waiting, "order")}. Whoever comes later stands behind all of them.`,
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
  if (orders > 0 && sale.state !== "closed") throw new Error("A sale that has had orders must end and close first.");

  const loss = `Its ${counted(orders, "order")} and the record of ${formatMoney(takings, sale)} in takings go with it.`;
  const deleted = await ask({
    title: `Delete ${sale.title}?`,
    text: [orders ? `${loss} Export them first.` : "It has had no order. Its short name will be free again."],
    fields: orders ? [textField("confirm", "", { label: `Type ${sale.slug} to confirm` })] : [],
    confirm: "Delete the sale",
    final: true,
    submit: ({ confirm = "" }) =>
      call(`${path("sales", sale.slug)}?confirm=${encodeURIComponent(String(confirm))}`, "DELETE"),
  });
  if (deleted) go();
}
