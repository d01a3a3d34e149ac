// The form in which a buyer chooses a size, or fills a basket.

/** @import { Item, NewOrder, Sale } from "./doorbuster.js" */
/** @import { Translator } from "./words.js" */
import { createNode, setText } from "./dom.js";

const MAX_QUANTITY = 10000;
const ITEMS_WITHOUT_FILTER = 20;

/**
 * @typedef {object} Row
 * @property {Item} item
 * @property {HTMLLabelElement} label
 * @property {HTMLInputElement} input
 * @property {HTMLElement} name
 * @property {HTMLElement} state
 * @property {HTMLElement} price
 */

/**
 * @param {Item} item
 * @param {Sale} sale
 */
function maxQuantity(item, sale) {
  return Math.min(item.limit_per_buyer || MAX_QUANTITY, sale.limit_per_buyer || MAX_QUANTITY);
}

export class ItemPicker {
  #legend = createNode("legend");
  #filter = createNode("input", { type: "search", part: "filter" });
  #list = createNode("div", { class: "stack", part: "items" });
  #quantity = createNode("input", { type: "number", min: "1", value: "1", required: "", part: "quantity" });
  #quantityName = createNode("span");
  #quantityRow = createNode("label", { class: "row" }, this.#quantityName, this.#quantity);
  #totalName = createNode("span");
  #total = createNode("span", { class: "amount" });
  #totalRow = createNode("p", { class: "row", part: "total" }, this.#totalName, this.#total);
  #button = createNode("button", { part: "button primary" });
  #rules = createNode("p", { class: "quiet", part: "rules" });
  form = createNode(
    "form",
    { class: "stack" },
    createNode("fieldset", { class: "stack" }, this.#legend, this.#filter, this.#list),
  );

  /** @type {Row[]} */
  #rows = [];
  /** @type {Sale | undefined} */
  #sale;
  /** @type {Translator | undefined} */
  #translator;
  #beforeDraw = false;

  /**
   * @param {() => void} changed
   * @param {() => void} submitted
   */
  constructor(changed, submitted) {
    this.form.append(this.#quantityRow, this.#totalRow, this.#button, this.#rules);
    this.form.oninput = changed;
    this.#filter.oninput = () => this.#applyFilter();
    this.#filter.onkeydown = (event) => event.key !== "Enter";
    this.form.onsubmit = (event) => {
      event.preventDefault();
      if (this.#button.ariaDisabled !== "true") submitted();
    };
  }

  /** @returns {NewOrder["lines"]} The selected items, each with the price that the buyer sees. */
  lines() {
    return this.#selected().map(({ item, quantity }) => {
      return { sku: item.sku, quantity, expected_price_minor: item.price_minor };
    });
  }

  #selected() {
    const selections = this.#rows.map(({ item, input }) => {
      const single = input.checked ? Number(this.#quantityRow.hidden ? 1 : this.#quantity.value) : 0;
      return { item, quantity: input.type === "radio" ? single : Number(input.value), input };
    });
    return selections.filter(({ quantity, input }) => quantity > 0 && !input.disabled);
  }

  focus() {
    const usable = this.#rows.filter(({ input }) => !input.disabled);
    (usable.find(({ input }) => input.checked) ?? usable[0])?.input.focus();
  }

  /**
   * @param {Sale} sale
   * @param {Translator} translator
   * @param {{open: boolean, sending: boolean, beforeDraw: boolean}} state
   */
  show(sale, translator, { open, sending, beforeDraw }) {
    if (sale !== this.#sale || translator !== this.#translator || beforeDraw !== this.#beforeDraw) {
      this.#syncRows(sale);
      this.#sale = sale;
      this.#translator = translator;
      this.#beforeDraw = beforeDraw;
      for (const [i, item] of sale.items.entries()) this.#showItem(this.#rows[i], item, sale, translator);
    }
    const isBasket = sale.max_lines > 1;
    const max = maxQuantity(this.#rows.find(({ input }) => input.checked)?.item ?? sale.items[0], sale);
    this.#quantityRow.hidden = isBasket || max === 1;
    this.#quantity.disabled = this.#quantityRow.hidden;
    this.#quantity.max = String(max);
    setText(this.#quantityName, translator.text("quantity"));
    setText(this.#legend, translator.text(isBasket ? "chooseSeveral" : "choose"));
    this.#filter.hidden = sale.items.length <= ITEMS_WITHOUT_FILTER;
    this.#filter.ariaLabel = this.#filter.placeholder = translator.text("filter");

    const selected = this.#selected();
    const total = selected.reduce((sum, { item, quantity }) => sum + item.price_minor * Math.floor(quantity), 0);
    this.#totalRow.hidden = selected.length === 0;
    setText(this.#totalName, translator.text("total"));
    setText(this.#total, translator.money(total, sale));

    const mustWait = ({ availability, waiting } = sale.items[0]) => availability !== "in_stock" || waiting > 0;
    const joins = sale.waiting_list && selected.some(({ item }) => mustWait(item));
    const action = beforeDraw ? "enter" : joins ? "join" : "buy";
    setText(this.#button, translator.text(sending ? "sending" : action));
    // Use `aria-disabled`, because a button with `disabled` cannot have the keyboard focus. A keyboard user must be
    // able to focus the button before the sale starts.
    this.#button.ariaDisabled = String(!open || sending || this.#rows.every(({ input }) => input.disabled));
    const limit = sale.limit_per_buyer ? translator.text("limit", { count: sale.limit_per_buyer }) : "";
    setText(this.#rules, beforeDraw ? `${translator.text("drawRules")} ${limit}` : limit);
  }

  /**
   * Creates one row for each item. Existing rows are reused, which keeps the buyer's selection and the keyboard focus.
   * @param {Sale} sale
   */
  #syncRows(sale) {
    const type = sale.max_lines > 1 ? "number" : "radio";
    const old = new Map(this.#rows.filter((row) => row.input.type === type).map((row) => [row.item.sku, row]));
    const rows = sale.items.map((item) => old.get(item.sku) ?? this.#newRow(item, type));
    const same = rows.length === this.#rows.length && rows.every((row, i) => row === this.#rows[i]);
    if (same) return;
    this.#rows = rows;
    this.#list.replaceChildren(...rows.map((row) => row.label));
    if (rows.length === 1) rows[0].input.checked = type === "radio";
  }

  /**
   * @param {Item} item
   * @param {"number" | "radio"} type
   * @returns {Row}
   */
  #newRow(item, type) {
    const input = createNode("input", type === "radio" ? { type, name: "item" } : { type, min: "0", placeholder: "0" });
    const name = createNode("bdi");
    const state = createNode("small", { part: "availability" });
    const price = createNode("span", { part: "price" });
    const text = [createNode("span", {}, name, state), price];
    const label = createNode("label", { part: "item" }, ...(type === "radio" ? [input, ...text] : [...text, input]));
    return { item, label, input, name, state, price };
  }

  /**
   * @param {Row} row
   * @param {Item} item
   * @param {Sale} sale
   * @param {Translator} translator
   */
  #showItem(row, item, sale, translator) {
    row.item = item;
    row.input.max = String(maxQuantity(item, sale));
    row.input.disabled = item.paused || (item.availability === "sold_out" && !sale.waiting_list);
    setText(row.name, item.name);
    setText(row.price, translator.money(item.price_minor, sale));
    setText(row.state, this.#availability(item, sale, translator));
  }

  /**
   * @param {Item} item
   * @param {Sale} sale
   * @param {Translator} translator
   */
  #availability(item, sale, translator) {
    if (item.paused) return translator.text("itemPaused");
    if (item.waiting > 0) {
      return translator.text(this.#beforeDraw ? "enteredCount" : "waitingCount", { count: item.waiting });
    }
    if (item.availability === "in_stock") {
      return item.available === undefined
        ? translator.text("inStock")
        : translator.text("left", { count: item.available });
    }
    if (sale.waiting_list) return translator.text("canWait");
    return translator.text(item.availability === "held" ? "held" : "soldOut");
  }

  #applyFilter() {
    const wanted = this.#filter.value.trim().toLowerCase();
    const selected = new Set(this.#selected().map(({ item }) => item));
    for (const { label, item } of this.#rows) {
      label.hidden = !item.name.toLowerCase().includes(wanted) && !selected.has(item);
    }
  }
}
