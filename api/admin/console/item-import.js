// The part of the sale form that imports items from a CSV file or a workbook, and shows a preview of them.

import { apiPath, callApi, codeOf } from "./api.js";
import { el, muted, table } from "./dom.js";
import { checkboxField, listField } from "./fields.js";
import { formatCount, formatErrorMessage, formatMoney, pluralize } from "./format.js";

/** @import { Currency, NewItem, Schemas } from "./api.js" */
/** @import { Child } from "./dom.js" */

const ROWS_SHOWN = 50;
const MAX_FILE_BYTES = 32 << 20;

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
  /** @type {Child[]} */
  #copiedPreview = [];
  #remove = el("button", { type: "button", name: "remove-file", hidden: true }, "Remove the file");
  /** @type {File | undefined} A copy of the chosen file. The file on the disk may change, but this copy does not. */
  #file;
  /** @type {{file?: File, query: string, items?: NewItem[]}} What the preview shows, and what it was made from. */
  #shown = { query: "" };
  /** The server reads one file at a time, so each preview waits for the previous one. */
  #lastPreview = Promise.resolve();

  /**
   * @param {() => Promise<{currency: Currency, pools: string[]}>} context Returns the currency and the pool names that
   *   are currently entered in the sale form.
   */
  constructor(context) {
    this.#context = context;
    const label = el("label", {}, "A CSV file, an .xlsx workbook, or an export from your shop system", this.#input);
    const chooser = el("div", { className: "field" }, label);
    const fields = el("div", { className: "fields" }, chooser, this.#columns.node, this.#skip.node);
    this.#input.onchange = () => this.#choose(this.#input.files?.[0]);
    // Browsers send "cancel" if the user chooses the same file again, although its content may have changed.
    this.#input.oncancel = () => this.#choose(this.#input.files?.[0]);
    this.#remove.onclick = () => this.#choose(undefined);
    for (const { node } of [this.#columns, this.#skip]) node.onchange = () => this.refresh();
    this.node = el("div", { className: "stack" }, fields, el("div", {}, this.#remove), this.#preview);
  }

  /**
   * @param {NewItem[]} items
   * @param {Currency} currency
   */
  startWith(items, currency) {
    this.#copiedItems = items;
    const remark = muted("If you choose a file, its items will replace the items below.", "p");
    this.#copiedPreview = [remark, ...itemsPreview(items, currency)];
    this.#preview.replaceChildren(...this.#copiedPreview);
  }

  /** @param {File | undefined} chosen */
  async #choose(chosen) {
    let problem = chosen && chosen.size > MAX_FILE_BYTES ? "The file is larger than 32 MiB, which is the limit." : "";
    const content = problem ? undefined : await chosen?.arrayBuffer().catch(() => undefined);
    if (chosen && !content) problem ||= "Your browser could not read the file. Please choose the file again.";
    this.#file = chosen && content && new File([content], chosen.name, { type: chosen.type });
    this.#remove.hidden = !this.#file;
    if (this.#file) return this.refresh();
    this.#input.value = "";
    this.#input.ariaInvalid = null;
    this.#shown = { query: "" };
    this.#preview.replaceChildren(problem ? el("p", { className: "bad" }, problem) : "", ...this.#copiedPreview);
  }

  /** Makes a new preview if the file or one of the settings for reading the file has changed. */
  refresh() {
    this.#lastPreview = this.#lastPreview.then(() => this.#readIfChanged());
    return this.#lastPreview;
  }

  /** Returns exactly the items that the preview showed when the user asked to create the sale. */
  async previewedItems() {
    const seen = this.#shown;
    await this.refresh();
    if (!this.#file) return this.#copiedItems;
    if (this.#shown === seen && seen.items) return seen.items;
    this.#preview.scrollIntoView({ block: "nearest" });
    throw new Error(
      this.#shown.items
        ? "The preview of the file has just changed. Check the preview, and then create the sale."
        : "The file cannot be used yet. The section “Items from a file” says why.",
    );
  }

  async #readIfChanged() {
    const file = this.#file;
    if (!file) return;
    /**
     * @param {{query: string, items?: NewItem[]}} result
     * @param {Child[]} nodes
     */
    const show = (result, nodes) => {
      if (file !== this.#file) return;
      this.#shown = { file, ...result };
      this.#preview.replaceChildren(...nodes);
    };
    const settings = await this.#context().catch(() => undefined);
    if (!settings) return show({ query: "" }, [muted("Enter the sale's currency to see the file's items.", "p")]);
    const { currency, pools } = settings;
    const parameters = new URLSearchParams({ currency: currency.currency, skip_incomplete: String(this.#skip.read()) });
    for (const pool of pools) parameters.append("pool", pool);
    for (const column of /** @type {string[]} */ (this.#columns.read())) parameters.append("column", column);
    const query = String(parameters);
    if (file === this.#shown.file && query === this.#shown.query) return;

    show({ query: "" }, [muted("Reading the file…", "p")]);
    try {
      /** @type {Schemas["ItemFile"]} */
      const result = await callApi(`${apiPath("item-files")}?${query}`, "POST", file, { preview: true });
      const isValid = result.faults.length === 0;
      this.#input.ariaInvalid = isValid ? null : "true";
      const notes = result.notes.map((note) => muted(replaceFlagNames(note), "p"));
      if (isValid) show({ query, items: result.items }, [...notes, ...itemsPreview(result.items, currency)]);
      else show({ query }, [...faultList(result.faults), ...notes]);
    } catch (error) {
      const advice = codeOf(error) === "unavailable" ? " Press “Create the sale” to read the file again." : "";
      const message = formatErrorMessage(/** @type {Error} */ (error).message) + advice;
      show({ query: "" }, [el("p", { className: "bad" }, message)]);
    }
  }
}

/** @param {Schemas["ItemFile"]["faults"]} faults */
function faultList(faults) {
  const lines = faults.slice(0, ROWS_SHOWN).map(({ line, message }) => {
    return el("li", {}, line ? `Line ${line}: ` : "", replaceFlagNames(message));
  });
  return [el("p", { className: "bad" }, `The file has ${pluralize(faults.length, "error")}:`), el("ul", {}, ...lines)];
}

/**
 * @param {NewItem[]} items
 * @param {Currency} currency
 */
function itemsPreview(items, currency) {
  const units = items.reduce((sum, item) => sum + item.stock, 0);
  const shown = items.length > ROWS_SHOWN ? ` The first ${ROWS_SHOWN} items are shown.` : "";
  const columns = ["SKU", "Name", "Price", "Stock", "Limit per buyer", "Pools", "Also read"];
  const rows = items
    .slice(0, ROWS_SHOWN)
    .map((item) => [
      item.sku,
      item.name ?? "",
      formatMoney(item.price_minor, currency),
      formatCount(item.stock),
      item.limit_per_buyer ? formatCount(item.limit_per_buyer) : "",
      item.pools?.join(", ") ?? "",
      [
        item.regular_price_minor ? `regular price ${formatMoney(item.regular_price_minor, currency)}` : "",
        item.image_url ? "picture" : "",
        item.metadata ? "metadata" : "",
      ]
        .filter(Boolean)
        .join(", "),
    ]);
  return [
    el("p", {}, `${pluralize(items.length, "item")}, with ${pluralize(units, "unit")}.${shown}`),
    table(columns, rows, ""),
  ];
}
