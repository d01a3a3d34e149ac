// The view of the buyer's lot and the draw's commitment, with a link to the page that checks the draw.

/** @import { Scene } from "./scene.js" */
import { createNode, setText } from "./dom.js";

export class DrawInfo {
  #lot = createNode("p");
  #commitment = createNode("p", { part: "commitment" });
  #link = createNode("a", { target: "_blank" });
  node = createNode("div", { class: "stack quiet", part: "lot" }, this.#lot, this.#commitment, this.#link);

  /** The commitment that the door showed before the draw. A commitment that is first seen later proves nothing. */
  #seenBeforeDraw = "";

  /**
   * @param {Scene} scene
   * @param {string} door
   */
  show({ sale, orders, now, translator }, door) {
    this.node.hidden = !sale.draw_at;
    if (!sale.draw_at) return;
    const commitment = now < Date.parse(sale.draw_at) ? (sale.draw_commitment ?? "") : "";
    this.#seenBeforeDraw ||= commitment;
    const lot = orders.find((order) => order.lot)?.lot ?? "";
    const place = String(orders.find((order) => order.place)?.place ?? "");
    const query = Object.entries({ lot, place, commitment: this.#seenBeforeDraw }).filter(([, value]) => value);
    setText(this.#lot, lot && translator.text("lot", { lot }));
    setText(this.#commitment, commitment && translator.text("commitment", { commitment }));
    setText(this.#link, translator.text("checkDraw"));
    this.#link.href = `${door}/draws/${sale.slug}?${new URLSearchParams(query)}`;
  }
}
