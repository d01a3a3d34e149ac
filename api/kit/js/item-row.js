// One item in the form in which a buyer chooses.

/** @import { Item } from "./doorbuster.js" */
/** @import { Scene } from "./scene.js" */
import { createNode, createPicture, setPicture, setText } from "./dom.js";

export const MAX_QUANTITY = 10000;

export class ItemRow {
  #name = createNode("bdi");
  #state = createNode("small", { part: "availability" });
  #price = createNode("span", { part: "price" });
  #regularPrice = createNode("small", { part: "regular-price" });
  #picture = createPicture("item-picture");
  /** How many more units of this item the buyer may order. */
  allowed = Infinity;

  /**
   * @param {Item} item
   * @param {"number" | "radio"} type
   */
  constructor(item, type) {
    this.item = item;
    /** The price that the buyer saw when they last changed their choice. */
    this.priceWhenChosen = item.price_minor;
    this.priceChangedAt = -Infinity;
    this.input = createNode("input", type === "radio" ? { type, name: "item" } : { type, min: "0", placeholder: "0" });
    const text = createNode(
      "span",
      { class: "item-text" },
      createNode("span", {}, this.#name, this.#state),
      createNode("span", { class: "prices" }, this.#price, this.#regularPrice),
    );
    const children = type === "radio" ? [this.input, this.#picture, text] : [this.#picture, text, this.input];
    this.node = createNode("label", { part: "item" }, ...children);
  }

  get isChosen() {
    return this.input.type === "radio" ? this.input.checked : Number(this.input.value) > 0;
  }

  /**
   * Returns the key of the text that says why the item cannot be ordered now, or "" if the item can be ordered.
   * @param {Scene} scene
   */
  obstacle({ sale }) {
    const { paused, availability } = this.item;
    if (paused) return "sale_paused";
    if (this.allowed === 0) return "limit_reached";
    if (availability === "in_stock" || sale.waiting_list) return "";
    return availability === "held" ? "sold_out_held" : "sold_out";
  }

  /**
   * @param {Item} item
   * @param {number} allowed
   * @param {Scene} scene
   */
  show(item, allowed, scene) {
    if (item.price_minor !== this.item.price_minor) this.priceChangedAt = performance.now();
    this.item = item;
    this.allowed = allowed;
    this.input.max = String(Math.min(allowed, MAX_QUANTITY));
    // A chosen item stays enabled, so that the buyer can take the item out of the basket.
    const obstacle = this.obstacle(scene);
    this.isUnavailable = obstacle !== "" && obstacle !== "sold_out_held";
    this.input.disabled = this.isUnavailable && !this.isChosen;
    setText(this.#name, item.name);
    setText(this.#price, scene.translator.money(item.price_minor, scene.sale));
    const { regular_price_minor: regular = 0 } = item;
    const price = regular > item.price_minor && scene.translator.money(regular, scene.sale);
    setText(this.#regularPrice, price ? scene.translator.text("regularPrice", { price }) : "");
    setPicture(this.#picture, item.image_url);
    setText(this.#state, this.#availability(scene));
  }

  /** @param {Scene} scene */
  #availability({ sale, now, translator }) {
    const { paused, waiting, availability, available } = this.item;
    if (paused) return translator.text("itemPaused");
    if (this.allowed === 0) return translator.text("itemLimitReached");
    if (waiting > 0) {
      return translator.text(now < Date.parse(sale.draw_at ?? "") ? "enteredCount" : "waitingCount", {
        count: waiting,
      });
    }
    if (availability === "in_stock") {
      return available === undefined ? translator.text("inStock") : translator.text("left", { count: available });
    }
    if (sale.waiting_list) return translator.text("canWait");
    return translator.text(availability === "held" ? "held" : "soldOut");
  }
}
