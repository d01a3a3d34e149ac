// The part of the sale form that imports items from a CSV file or a workbook, and shows a preview of them.

import { apiPath, callApi } from "./api.js";
import { el, muted, table, updateChildren } from "./dom.js";
import { ValidationError, checkboxField, listField } from "./fields.js";
import { formatCount, formatErrorMessage, formatMoney, pluralize } from "./format.js";

/** @import { Currency, NewItem, Schemas } from "./api.js" */
/** @import { Child } from "./dom.js" */

const ROWS_SHOWN = 50;

/**
 * The server's messages about a file mention command-line flags, such as --column. This function replaces each flag
 * with the name of the matching form field.
 * @param {string} message
 */
function replaceFlagNames(message) {
  const withColumns = message.replace(/--column (\w+)=(?:"([^"]*)"|'([^']*)')/g, "“$1=$2$3” under Columns");
  return withColumns.replace("--skip-incomplete", "“Skip incomplete rows”").replace(/^the file: /, "");
}

export class ItemImport {
  #input = el("input", { type: "file", name: "file", accept: ".csv,.tsv,.txt,.xlsx,text/csv" });
  #columns = listField("column", [], {
    label: "Columns",
    hint: "If a column is not recognised, enter the item field, “=” and the column heading. Example: price=Flash price",
    multiline: true,
  });
  #skip = checkboxField("skip_incomplete", false, { label: "Skip incomplete rows" });
  #preview = el("div", { id: "preview", className: "stack", role: "status" });
  #context;
  /** @type {NewItem[]} The items copied from another sale. A file chosen by the user replaces these items. */
  #copiedItems = [];
  #latestRequest = 0;

  /**
   * @param {() => Promise<{currency: Currency, pools: string[]}>} context Returns the currency and the pool names that
   *   are currently entered in the sale form.
   */
  constructor(context) {
    this.#context = context;
    const chooser = el(
      "div",
      { className: "field" },
      el("label", {}, "A CSV file, an .xlsx workbook, or an export from your shop system", this.#input),
    );
    const fields = el("div", { className: "fields" }, chooser, this.#columns.node, this.#skip.node);
    // An error can be ignored here, because read() already shows the error to the user.
    fields.onchange = () => this.read().catch(() => {});
    this.node = el("div", { className: "stack" }, fields, this.#preview);
  }

  /**
   * @param {NewItem[]} items
   * @param {Currency} currency
   */
  startWith(items, currency) {
    this.#copiedItems = items;
    updateChildren(
      this.#preview,
      muted("If you choose a file, its items will replace the items below.", "p"),
      ...itemsPreview(items, currency),
    );
  }

  /** Sends the file and the form's settings to the server for parsing. Shows a preview, and returns the items. */
  async read() {
    const file = this.#input.files?.[0];
    if (!file) {
      if (this.#copiedItems.length === 0) updateChildren(this.#preview);
      return this.#copiedItems;
    }
    const request = ++this.#latestRequest;
    /** @param {...Child} children */
    const show = (...children) => request === this.#latestRequest && updateChildren(this.#preview, ...children);
    const { currency, pools } = await this.#context();
    const query = new URLSearchParams({ currency: currency.currency, skip_incomplete: String(this.#skip.read()) });
    for (const pool of pools) query.append("pool", pool);
    for (const column of /** @type {string[]} */ (this.#columns.read())) query.append("column", column);

    /** @type {Schemas["ItemFile"]} */
    const { items, faults, notes } = await callApi(`${apiPath("item-files")}?${query}`, "POST", file).catch((error) => {
      return { items: [], faults: [{ message: formatErrorMessage(error.message) }], notes: [] };
    });
    this.#input.ariaInvalid = faults.length > 0 ? "true" : null;
    const remarks = notes.map((note) => muted(replaceFlagNames(note), "p"));
    if (faults.length === 0) {
      show(...remarks, ...itemsPreview(items, currency));
      return items;
    }
    const lines = faults.slice(0, ROWS_SHOWN).map(({ line, message }) => {
      return el("li", {}, line ? `Line ${line}: ` : "", replaceFlagNames(message));
    });
    show(
      el("p", { className: "bad" }, `The file has ${pluralize(faults.length, "error")}:`),
      el("ul", {}, ...lines),
      ...remarks,
    );
    throw new ValidationError();
  }
}

/**
 * @param {NewItem[]} items
 * @param {Currency} currency
 */
function itemsPreview(items, currency) {
  const units = items.reduce((sum, item) => sum + item.stock, 0);
  const shown = items.length > ROWS_SHOWN ? ` The first ${ROWS_SHOWN} items are shown.` : "";
  const columns = ["SKU", "Name", "Price", "Stock", "Limit per buyer", "Pools"];
  const rows = items
    .slice(0, ROWS_SHOWN)
    .map((item) => [
      item.sku,
      item.name ?? "",
      formatMoney(item.price_minor, currency),
      formatCount(item.stock),
      item.limit_per_buyer ? formatCount(item.limit_per_buyer) : "",
      item.pools?.join(", ") ?? "",
    ]);
  return [
    el("p", {}, `${pluralize(items.length, "item")}, with ${pluralize(units, "unit")}.${shown}`),
    table(columns, rows, ""),
  ];
}
