// The data from which the views are drawn. The element builds a new scene for every render.

/** @import { Order, Sale } from "./doorbuster.js" */
/** @import { Phase } from "./facts.js" */
/** @import { Purchase } from "./purchase.js" */
/** @import { Translator } from "./words.js" */

/**
 * @typedef {object} Scene
 * @property {Purchase} purchase
 * @property {Sale} sale
 * @property {Order[]} orders The buyer's orders, with the most urgent order first.
 * @property {number} now The time on the door's clock.
 * @property {Phase} phase
 * @property {Translator} translator
 * @property {boolean} isGuarding Whether the buyer is still tapping at the spot where the page has just changed.
 * @property {(id: string) => string} checkoutUrl
 */

export {};
