// The view of the buyer's lot and the draw's commitment, with a link to the page that checks the draw.

/** @import { Scene } from "./scene.js" */
import { createNode, setText } from "./dom.js";

export class DrawInfo {
  #lot = createNode("p");
  #commitment = createNode("p", { part: "commitment" });
  #link = createNode("a", { target: "_blank" });
  node = createNode("div", { class: "stack quiet", part: "lot" }, this.#lot, this.#commitment, this.#link);

  /**
   * @param {Scene} scene
   * @param {string} door
   */
  show({ sale, orders, now, translator }, door) {
    this.node.hidden = !sale.draw_at;
    if (!sale.draw_at) return;
    const commitment = now < Date.parse(sale.draw_at) ? (sale.draw_commitment ?? "") : "";
    const lot = orders.find((order) => order.lot)?.lot ?? "";
    const place = String(orders.find((order) => order.place)?.place ?? "");
    const query = Object.entries({ lot, place, commitment: firstCommitment(lot, commitment) }).filter(
      ([, value]) => value,
    );
    setText(this.#lot, lot && translator.text("lot", { lot }));
    setText(this.#commitment, commitment && translator.text("commitment", { commitment }));
    setText(this.#link, translator.text("checkDraw"));
    this.#link.href = `${door}/draws/${sale.slug}?${new URLSearchParams(query)}`;
  }
}

/**
 * Returns the first commitment that this browser saw for a lot before the draw. A commitment that is first seen after
 * the draw proves nothing. Most buyers close the page in the meantime, so the commitment is kept in localStorage.
 * @param {string} lot
 * @param {string} current The commitment on the sale's page, or "" after the time of the draw.
 */
function firstCommitment(lot, current) {
  const key = `doorbuster-commitment-${lot}`;
  try {
    if (lot && current && !localStorage.getItem(key)) localStorage.setItem(key, current);
    return localStorage.getItem(key) ?? current;
  } catch {
    return current; // The buyer's browser does not allow storage.
  }
}
