// The form in which a buyer chooses a size, or fills a basket. The form always orders exactly what it shows.

/** @import { NewOrder, Sale } from "./doorbuster.js" */
/** @import { Scene } from "./scene.js" */
import { createNode, setChildren, setText } from "./dom.js";
import { allowance, sum } from "./facts.js";
import { ItemRow, MAX_QUANTITY } from "./item-row.js";

const ITEMS_WITHOUT_FILTER = 20;
const ITEMS_PER_PAGE = 30;
const NOTICE_PRICE_MS = 1500; // After a price has changed, the buyer needs this long to see the new price.

export class ItemPicker {
  #legend = createNode("legend");
  #filter = createNode("input", { type: "search", part: "filter" });
  #list = createNode("div", { class: "stack", part: "items" });
  #noMatch = createNode("p", { role: "status", class: "quiet" });
  #showMore = createNode("button", { type: "button", part: "button" });
  #quantity = createNode("input", { type: "number", min: "1", value: "1", required: "", part: "quantity" });
  #quantityName = createNode("span");
  #quantityRow = createNode("label", { class: "row" }, this.#quantityName, this.#quantity);
  #fields = createNode("slot", { name: "fields", class: "stack" });
  #alert = createNode("p", { role: "alert", part: "alert" });
  #totalName = createNode("span");
  #total = createNode("span", { class: "amount" });
  #totalRow = createNode("p", { class: "row", part: "total" }, this.#totalName, this.#total);
  #button = createNode("button", { part: "button primary" });
  #footer = createNode("div", { class: "stack", part: "footer" });
  #rules = createNode("p", { class: "quiet", part: "rules" });
  form = createNode("form", { class: "stack" });

  /** @type {ItemRow[]} */
  #rows = [];
  #rowLimit = ITEMS_PER_PAGE;
  /** @type {unknown[]} The data from which the rows were last drawn. A sale may have thousands of rows. */
  #drawnFrom = [];
  #hasPressedWithNoChoice = false;

  /** @param {{edited(): void, submitted(): void}} actions */
  constructor(actions) {
    const choices = [this.#legend, this.#filter, this.#list, this.#noMatch, this.#showMore];
    this.form.append(createNode("fieldset", { class: "stack" }, ...choices));
    // The alert is below the button, so that the button does not move while the buyer tries again.
    this.#footer.append(this.#quantityRow, this.#totalRow, this.#button, this.#alert);
    this.form.append(this.#fields, this.#footer, this.#rules);
    const edited = () => {
      for (const row of this.#rows) row.priceWhenChosen = row.item.price_minor;
      this.#hasPressedWithNoChoice = false;
      this.#drawnFrom = [];
      actions.edited();
    };
    this.form.oninput = edited;
    this.#showMore.onclick = () => {
      this.#rowLimit *= 2;
      edited();
    };
    this.#filter.onkeydown = (event) => event.key !== "Enter";
    this.form.onsubmit = (event) => {
      event.preventDefault();
      if (this.#button.getAttribute("aria-disabled") !== "true") actions.submitted();
    };
  }

  /**
   * Returns the order that the form shows. If the buyer must first look at the form again, it returns undefined.
   * @param {Sale} sale
   * @returns {NewOrder | undefined}
   */
  read(sale) {
    const chosen = this.#chosen();
    this.#hasPressedWithNoChoice = chosen.length === 0;
    const hasNewPrice = chosen.some(({ row }) => performance.now() - row.priceChangedAt < NOTICE_PRICE_MS);
    if (chosen.length === 0 || chosen.length > sale.max_lines || hasNewPrice) return undefined;
    const fields = sale.buyer_metadata ? this.#shopFields() : [];
    if (!fields.every((field) => field.reportValidity())) return undefined;
    const filled = fields.filter((field) => field.value && (field.checked || !/^(checkbox|radio)$/.test(field.type)));
    const lines = chosen.map(({ row: { item }, quantity }) => {
      return { sku: item.sku, quantity, expected_price_minor: item.price_minor };
    });
    if (filled.length === 0) return { lines };
    return { lines, metadata: Object.fromEntries(filled.map((field) => [field.name, field.value])) };
  }

  /** Returns the inputs that the shop has put into the slot "fields". */
  #shopFields() {
    const selector = ":is(input, select, textarea)[name]:enabled";
    const all = this.#fields.assignedElements().flatMap((element) => [element, ...element.querySelectorAll(selector)]);
    return /** @type {HTMLInputElement[]} */ (all.filter((element) => element.matches(selector)));
  }

  #chosen() {
    const single = this.#quantityRow.hidden ? 1 : Number(this.#quantity.value);
    const rows = this.#rows.filter((row) => row.isChosen);
    return rows.map((row) => ({ row, quantity: row.input.type === "radio" ? single : Number(row.input.value) }));
  }

  /** Empties the form, so that the next order does not repeat an earlier choice by accident. */
  clear() {
    this.#rows = [];
    this.#hasPressedWithNoChoice = false;
    this.#quantity.value = "1";
    this.#drawnFrom = [];
  }

  focus() {
    const usable = this.#rows.filter(({ input, node }) => !input.disabled && node.isConnected);
    (usable.find((row) => row.isChosen) ?? usable[0])?.input.focus();
  }

  revealAlert() {
    this.#footer.scrollIntoView({ block: "nearest" });
  }

  /** @param {Scene} scene */
  show(scene) {
    const { purchase, sale, orders, now, phase, translator } = scene;
    const beforeDraw = now < Date.parse(sale.draw_at ?? "");
    const source = [sale, translator, beforeDraw, orders.map((order) => order.id + order.version).join()];
    if (source.some((part, i) => part !== this.#drawnFrom[i])) this.#showRows(scene);
    this.#drawnFrom = source;

    const allowed = allowance(orders, sale);
    const max = this.#rows.find((row) => row.isChosen)?.allowed ?? allowed;
    // The field stays visible while it contains more than 1, so that the order never differs from the page.
    this.#quantityRow.hidden = sale.max_lines > 1 || (max <= 1 && this.#quantity.value === "1");
    this.#quantity.disabled = this.#quantityRow.hidden;
    this.#quantity.max = String(Math.max(1, Math.min(max, MAX_QUANTITY)));
    setText(this.#quantityName, translator.text("quantity"));
    this.#fields.hidden = !sale.buyer_metadata || this.#fields.assignedElements().length === 0;

    const chosen = this.#chosen();
    const total = sum(chosen.map(({ row, quantity }) => row.item.price_minor * Math.floor(quantity)));
    setText(this.#alert, this.#problems(scene).join("\n"));
    this.#totalRow.hidden = chosen.length === 0;
    setText(this.#totalName, translator.text("total"));
    setText(this.#total, translator.money(total, sale));

    const mustWait = chosen.some(({ row: { item }, quantity }) => {
      return item.availability !== "in_stock" || item.waiting > 0 || quantity > (item.available ?? Infinity);
    });
    const action = beforeDraw ? "enter" : sale.waiting_list && mustWait ? "join" : "buy";
    setText(this.#button, translator.text(purchase.sending ? "sending" : action));
    // Use `aria-disabled`, because a button with `disabled` cannot have the keyboard focus. A keyboard user must be
    // able to focus the button before the sale starts.
    const canOrder = phase.open && purchase.orders && !purchase.sending && this.#rows.some((row) => !row.isUnavailable);
    this.#button.setAttribute("aria-disabled", String(!canOrder));
    const rules = [
      beforeDraw ? translator.text("drawRules") : "",
      beforeDraw && orders.some((order) => order.status === "waiting") ? translator.text("sharedLot") : "",
      sale.limit_per_buyer ? translator.text("limit", { count: sale.limit_per_buyer }) : "",
      allowed < sale.limit_per_buyer ? translator.text("allowance", { count: allowed }) : "",
    ];
    setText(this.#rules, rules.filter(Boolean).join(" "));
  }

  /**
   * Returns the texts that say why the buyer's choice cannot be ordered, or what has changed since the buyer chose.
   * @param {Scene} scene
   */
  #problems(scene) {
    const { purchase, sale, orders, translator } = scene;
    const chosen = this.#chosen();
    if (chosen.length === 0 && this.#hasPressedWithNoChoice) return [translator.text("chooseFirst")];
    if (chosen.length > sale.max_lines) return [translator.text("tooManyLines", { count: sale.max_lines })];
    if (purchase.sending) return [];
    const { outcome } = purchase;
    const problems = chosen.flatMap(({ row, quantity }) => {
      const { sku, price_minor: price, available = Infinity } = row.item;
      const isTooMany = quantity > available && !sale.waiting_list;
      const key = row.obstacle(scene) || (isTooMany ? "sold_out_in_stock" : "");
      const code = key || (price === row.priceWhenChosen ? "" : "price_changed");
      return code && sku !== outcome?.sku ? [translator.problem({ code, sku }, sale)] : [];
    });
    const isOverLimit = sum(chosen.map(({ quantity }) => quantity)) > allowance(orders, sale);
    if (isOverLimit && !outcome) problems.push(translator.text("limit_reached"));
    return outcome ? [translator.problem(outcome, sale), ...problems] : problems;
  }

  /**
   * Draws one row for each item. Existing rows are reused, which keeps the buyer's choice and the keyboard focus.
   * @param {Scene} scene
   */
  #showRows(scene) {
    const { sale, orders, translator } = scene;
    const type = sale.max_lines > 1 ? "number" : "radio";
    const old = new Map(this.#rows.filter((row) => row.input.type === type).map((row) => [row.item.sku, row]));
    this.#rows = sale.items.map((item) => {
      const row = old.get(item.sku) ?? new ItemRow(item, type);
      if (sale.items.length === 1 && type === "radio") row.input.checked = true;
      row.show(item, allowance(orders, sale, item), scene);
      return row;
    });

    const wanted = this.#filter.value.trim().toLowerCase();
    const matching = this.#rows.filter((row) => row.item.name.toLowerCase().includes(wanted));
    const listed = new Set(matching.slice(0, this.#rowLimit));
    const shown = this.#rows.filter((row) => listed.has(row) || row.isChosen);
    setChildren(
      this.#list,
      shown.map((row) => row.node),
    );
    const count = matching.length - listed.size;
    setText(this.#showMore, count ? translator.text("moreItems", { count }) : "");
    setText(this.#noMatch, matching.length === 0 ? translator.text("noMatch") : "");
    setText(this.#legend, translator.text(type === "number" ? "chooseSeveral" : "choose"));
    this.#filter.hidden = sale.items.length <= ITEMS_WITHOUT_FILTER;
    this.#filter.placeholder = translator.text("filter");
    this.#filter.setAttribute("aria-label", translator.text("filter"));
  }
}
