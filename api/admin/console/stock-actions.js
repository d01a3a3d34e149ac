// The actions that an operator can take on items and pools: add, edit, change the stock and remove.

import { apiPath, callApi, fetchSale, newIdempotencyKey } from "./api.js";
import { ValidationError, integerField, noteField } from "./fields.js";
import { formatCount, pluralize } from "./format.js";
import { openDialog, openEditDialog } from "./forms.js";
import { formatSetting, itemFields, poolFields } from "./settings-fields.js";

/** @import { Sale } from "./api.js" */
/** @import { Actions } from "./dom.js" */
/** @import { Field, Value } from "./fields.js" */

/**
 * @param {() => Sale} current
 * @returns {Actions}
 */
export function stockActions(current) {
  return {
    restock: (sku) => askToRestock(current, "items", sku),
    restockPool: (name) => askToRestock(current, "pools", name),
    setStock: (sku) => askToSetStock(current, "items", sku),
    setPoolStock: (name) => askToSetStock(current, "pools", name),
    addItem: () => askToAdd(current(), "items", "Add an item", itemFields({}, current)),
    addPool: () => askToAdd(current(), "pools", "Add a pool", poolFields({})),
    editItem: (sku) => askToEditItem(current(), sku),
    removeItem: (sku) =>
      askToRemove(current(), "items", sku, "You can only remove an item that has never been ordered."),
    removePool: (name) =>
      askToRemove(current(), "pools", name, "You can only remove a pool (a shared stock) if no item uses it."),
  };
}

/**
 * Returns the stock that was set for an item or a pool, and how many units recorded orders hold.
 * @param {Sale} sale
 * @param {"items" | "pools"} kind
 * @param {string} name
 */
function countsOf(sale, kind, name) {
  const found =
    kind === "items" ? sale.items?.find(({ sku }) => sku === name) : sale.pools?.find((p) => p.name === name);
  const { stock = 0, shortfall = 0, unpaid = 0, confirmed = 0 } = found ?? {};
  return { stock: stock - shortfall, held: unpaid + confirmed };
}

/** @param {{stock: number, held: number}} counts */
function describeCounts({ stock, held }) {
  return `The stock is ${pluralize(stock, "unit")}. Orders hold ${pluralize(held, "unit")}.`;
}

/**
 * @param {() => Sale} current
 * @param {"items" | "pools"} kind
 * @param {string} name
 */
function askToSetStock(current, kind, name) {
  const hint = "Count all units, including the units that orders already hold.";
  const stock = integerField("stock", undefined, { label: "New stock", hint });
  let seenStock = countsOf(current(), kind, name).stock;
  function text() {
    const counts = countsOf(current(), kind, name);
    const missing = counts.held - Number(stock.peek());
    const shortfall =
      `With this stock, you are ${pluralize(missing, "unit")} short. No order is cancelled, ` +
      "but nothing more is sold until orders give back that many units.";
    return [describeCounts(counts), missing > 0 ? shortfall : ""];
  }
  return openDialog({
    title: `Set the stock of ${name}`,
    text,
    fields: [stock, noteField()],
    confirm: "Set the stock",
    submit: async (values) => {
      const { stock: latest } = countsOf(await fetchSale(current().slug), kind, name);
      if (latest !== seenStock && latest !== values.stock) {
        seenStock = latest;
        throw new Error(
          `Someone has just changed the stock to ${formatCount(latest)}. Confirm again to overwrite that.`,
        );
      }
      await callApi(apiPath("sales", current().slug, kind, name, "stock"), "PUT", values);
    },
  });
}

/**
 * Opens the restock dialog. All requests from one dialog use the same idempotency key. If a response is lost and the
 * user submits again, the stock still changes only once.
 * @param {() => Sale} current
 * @param {"items" | "pools"} kind
 * @param {string} name
 */
function askToRestock(current, kind, name) {
  const key = newIdempotencyKey();
  const units = integerField("delta", undefined, {
    label: "Units to add",
    hint: "Enter a negative number to remove units.",
    signed: true,
  });
  const url = apiPath("sales", current().slug, kind, name, "stock");

  /** @param {Record<string, Value>} change */
  async function submit(change) {
    try {
      if (change.delta === 0) throw new Error("", { cause: "nothing" });
      await callApi(url, "POST", change, { key });
    } catch (error) {
      const { cause, message } = /** @type {Error} */ (error);
      const removable = Number(/below -?(\d+)$/.exec(message)?.[1]);
      /** @type {Record<string, string>} */
      const messages = {
        nothing: "Enter a number other than 0.",
        stock_in_use: whyNotRemovable(removable, countsOf(current(), kind, name).stock),
        idempotency_key_reused: "This dialog has already changed the stock once. Go back and check the stock.",
      };
      if (!messages[String(cause)]) throw new Error(message.replace("delta", "this change"));
      units.setError(messages[String(cause)]);
      throw new ValidationError();
    }
  }
  const text = () => [describeCounts(countsOf(current(), kind, name))];
  return openDialog({ title: `Restock ${name}`, text, fields: [units, noteField()], confirm: "Change stock", submit });
}

/**
 * @param {number} removable
 * @param {number} stock
 */
function whyNotRemovable(removable, stock) {
  const limit = removable ? `You can remove at most ${pluralize(removable, "unit")}` : "You cannot remove any units";
  if ((removable || 0) >= stock) return `${limit}, because the stock is ${formatCount(stock)}.`;
  return `${limit}, because orders hold the rest of the stock. To go lower, use “Set stock”.`;
}

/**
 * @param {Sale} sale
 * @param {"items" | "pools"} kind
 * @param {string} title
 * @param {Field[]} fields
 */
function askToAdd(sale, kind, title, fields) {
  return openDialog({
    title,
    fields,
    confirm: "Add",
    submit: (values) => callApi(apiPath("sales", sale.slug, kind), "POST", values),
  });
}

/**
 * @param {Sale} sale
 * @param {string} sku
 */
function findItem(sale, sku) {
  const item = sale.items?.find((other) => other.sku === sku);
  if (!item) throw new Error("The item has been removed.");
  return item;
}

/**
 * @param {Sale} sale
 * @param {string} sku
 */
function askToEditItem(sale, sku) {
  const item = findItem(sale, sku);
  const fixed = sale.pools ? ["sku", "stock"] : ["sku", "stock", "pools"];
  return openEditDialog({
    title: `Edit ${sku}`,
    text: [
      `The price is in ${sale.currency}. Unpaid and confirmed orders keep their old price.`,
      sale.waiting_list ? "A waiting order gets the new price if that price is lower." : "",
    ],
    fields: itemFields(item, () => sale).filter(({ name }) => !fixed.includes(name)),
    original: item,
    load: async () => findItem(await fetchSale(sale.slug), sku),
    formatValue: (name, value) => formatSetting(name, value, sale),
    save: (changes) => callApi(apiPath("sales", sale.slug, "items", sku), "PATCH", changes),
  });
}

/**
 * @param {Sale} sale
 * @param {"items" | "pools"} kind
 * @param {string} name
 * @param {string} condition
 */
function askToRemove(sale, kind, name, condition) {
  return openDialog({
    title: `Remove ${name}?`,
    text: [`This removes ${name} and its stock from the sale. ${condition}`],
    confirm: "Remove",
    submit: () => callApi(apiPath("sales", sale.slug, kind, name), "DELETE"),
  });
}
