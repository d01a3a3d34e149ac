// The form in which a buyer chooses a size, or fills a basket.

/** @import { Item, NewOrder, Sale } from "./doorbuster.js" */
/** @import { Voice } from "./words.js" */
import { node, write } from "./nodes.js";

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
function mostOf(item, sale) {
  return Math.min(item.limit_per_buyer || MAX_QUANTITY, sale.limit_per_buyer || MAX_QUANTITY);
}

export class Chooser {
  #legend = node("legend");
  #filter = node("input", { type: "search", part: "filter" });
  #list = node("div", { class: "stack", part: "items" });
  #quantity = node("input", { type: "number", min: "1", value: "1", required: "", part: "quantity" });
  #quantityName = node("span");
  #quantityRow = node("label", { class: "row" }, this.#quantityName, this.#quantity);
  #totalName = node("span");
  #total = node("span", { class: "amount" });
  #totalRow = node("p", { class: "row", part: "total" }, this.#totalName, this.#total);
  #button = node("button", { part: "button primary" });
  #rules = node("p", { class: "quiet", part: "rules" });
  form = node("form", { class: "stack" }, node("fieldset", { class: "stack" }, this.#legend, this.#filter, this.#list));

  /** @type {Row[]} */
  #rows = [];
  /** @type {Sale | undefined} */
  #sale;
  /** @type {Voice | undefined} */
  #voice;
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
    return this.#chosen().map(({ item, quantity }) => {
      return { sku: item.sku, quantity, expected_price_minor: item.price_minor };
    });
  }

  #chosen() {
    const wishes = this.#rows.map(({ item, input }) => {
      const single = input.checked ? Number(this.#quantityRow.hidden ? 1 : this.#quantity.value) : 0;
      return { item, quantity: input.type === "radio" ? single : Number(input.value), input };
    });
    return wishes.filter(({ quantity, input }) => quantity > 0 && !input.disabled);
  }

  focus() {
    const usable = this.#rows.filter(({ input }) => !input.disabled);
    (usable.find(({ input }) => input.checked) ?? usable[0])?.input.focus();
  }

  /**
   * @param {Sale} sale
   * @param {Voice} voice
   * @param {{open: boolean, sending: boolean, beforeDraw: boolean}} state
   */
  show(sale, voice, { open, sending, beforeDraw }) {
    if (sale !== this.#sale || voice !== this.#voice || beforeDraw !== this.#beforeDraw) {
      this.#makeRows(sale);
      this.#sale = sale;
      this.#voice = voice;
      this.#beforeDraw = beforeDraw;
      for (const [i, item] of sale.items.entries()) this.#showItem(this.#rows[i], item, sale, voice);
    }
    const isBasket = sale.max_lines > 1;
    const most = mostOf(this.#rows.find(({ input }) => input.checked)?.item ?? sale.items[0], sale);
    this.#quantityRow.hidden = isBasket || most === 1;
    this.#quantity.disabled = this.#quantityRow.hidden;
    this.#quantity.max = String(most);
    write(this.#quantityName, voice.say("quantity"));
    write(this.#legend, voice.say(isBasket ? "chooseSeveral" : "choose"));
    this.#filter.hidden = sale.items.length <= ITEMS_WITHOUT_FILTER;
    this.#filter.ariaLabel = this.#filter.placeholder = voice.say("filter");

    const chosen = this.#chosen();
    const total = chosen.reduce((sum, { item, quantity }) => sum + item.price_minor * Math.floor(quantity), 0);
    this.#totalRow.hidden = chosen.length === 0;
    write(this.#totalName, voice.say("total"));
    write(this.#total, voice.money(total, sale));

    const mustWait = ({ availability, waiting } = sale.items[0]) => availability !== "in_stock" || waiting > 0;
    const joins = sale.waiting_list && chosen.some(({ item }) => mustWait(item));
    const action = beforeDraw ? "enter" : joins ? "join" : "buy";
    write(this.#button, voice.say(sending ? "sending" : action));
    // This sets aria-disabled instead of disabled. A disabled button would lose the keyboard focus, and a keyboard user
    // could not move to it before the sale starts.
    this.#button.ariaDisabled = String(!open || sending || this.#rows.every(({ input }) => input.disabled));
    const limit = sale.limit_per_buyer ? voice.say("limit", { count: sale.limit_per_buyer }) : "";
    write(this.#rules, beforeDraw ? `${voice.say("drawRules")} ${limit}` : limit);
  }

  /**
   * Creates one row for each item. Existing rows are reused, which keeps the buyer's selection and the keyboard focus.
   * @param {Sale} sale
   */
  #makeRows(sale) {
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
    const input = node("input", type === "radio" ? { type, name: "item" } : { type, min: "0", placeholder: "0" });
    const name = node("bdi");
    const state = node("small", { part: "availability" });
    const price = node("span", { part: "price" });
    const text = [node("span", {}, name, state), price];
    const label = node("label", { part: "item" }, ...(type === "radio" ? [input, ...text] : [...text, input]));
    return { item, label, input, name, state, price };
  }

  /**
   * @param {Row} row
   * @param {Item} item
   * @param {Sale} sale
   * @param {Voice} voice
   */
  #showItem(row, item, sale, voice) {
    row.item = item;
    row.input.max = String(mostOf(item, sale));
    row.input.disabled = item.paused || (item.availability === "sold_out" && !sale.waiting_list);
    write(row.name, item.name);
    write(row.price, voice.money(item.price_minor, sale));
    write(row.state, this.#availability(item, sale, voice));
  }

  /**
   * @param {Item} item
   * @param {Sale} sale
   * @param {Voice} voice
   */
  #availability(item, sale, voice) {
    if (item.paused) return voice.say("itemPaused");
    if (item.waiting > 0) return voice.say(this.#beforeDraw ? "enteredCount" : "waitingCount", { count: item.waiting });
    if (item.availability === "in_stock") {
      return item.available === undefined ? voice.say("inStock") : voice.say("left", { count: item.available });
    }
    if (sale.waiting_list) return voice.say("canWait");
    return voice.say(item.availability === "held" ? "held" : "soldOut");
  }

  #applyFilter() {
    const wanted = this.#filter.value.trim().toLowerCase();
    const chosen = new Set(this.#chosen().map(({ item }) => item));
    for (const { label, item } of this.#rows) {
      label.hidden = !item.name.toLowerCase().includes(wanted) && !chosen.has(item);
    }
  }
}
