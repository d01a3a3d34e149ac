// The element's default texts, and the class that formats them for the page's language.

/** @import { Sale } from "./doorbuster.js" */
/** @import { Outcome } from "./purchase.js" */
import { itemOf } from "./facts.js";

export const WORDS = Object.freeze({
  loading: "Loading…",
  missing: "This sale is not open yet, or does not exist. This page will update automatically.",
  reconnecting: "We cannot reach the shop right now, but we will keep trying. You do not need to reload.",
  broken: "This page does not work in your browser. Please reload the page, or try a newer browser.",
  signIn: "Please sign in to take part.",
  signInButton: "Sign in",

  startsIn: "Starts in {time}",
  membersStartIn: "Starts for members in {time}",
  membersOnly: "Open to members. Starts for everyone in {time}",
  earlyAccess: "You have early access, so you can order now.",
  drawIn: "The draw is in {time}",
  endsIn: "Ends in {time}",
  paused: "The sale is paused. This page will update automatically.",
  ended: "The sale has ended.",
  drawRules: "You can enter at any time before the draw. Entering early does not improve your chance.",
  sharedLot: "All of your entries get the same place in the draw, so a second entry does not improve your chance.",
  days: "{days} d {time}",

  choose: "Choose an item",
  chooseSeveral: "Choose how many",
  filter: "Search the items",
  noMatch: "No item matches your search.",
  moreItems: "Show more items ({count})",
  quantity: "Quantity",
  regularPrice: "Usually {price}",
  inStock: "In stock",
  left: "{count} left",
  held: "All reserved, but may be available again",
  soldOut: "Sold out",
  itemPaused: "Paused",
  itemLimitReached: "You have reached the limit",
  waitingCount: "{count} waiting",
  enteredCount: "{count} entered",
  canWait: "Waiting list open",
  limit: "Limit: {count} per buyer.",
  allowance: "You can order {count} more.",
  total: "Total",
  buy: "Buy",
  enter: "Enter the draw",
  join: "Join the waiting list",
  sending: "Sending…",

  aboutItem: "{item}: {problem}",
  chooseFirst: "Choose an item first.",
  tooManyLines: "An order can have at most {count} different items.",
  sold_out: "Sorry, this item is sold out.",
  sold_out_held: "Other buyers have reserved this item. Stay on this page, because it may become available again.",
  sold_out_in_stock: "You asked for more than we have in stock. Try a smaller quantity.",
  limit_reached: "This order would exceed the limit per buyer.",
  price_changed: "The price has changed. Please check the new price, and try again.",
  sale_not_started: "The sale has not started for you yet.",
  sale_paused: "Orders for this item are paused. Please try again shortly.",
  sale_ended: "The sale has ended.",
  forbidden: "You cannot order in this sale.",
  item_not_found: "This item is no longer in the sale.",
  otherTab: "You had already ordered in another tab or on another device, so nothing new was ordered just now.",
  wrong_status: "The status of your order has just changed.",
  refused: "That did not work. Please try again.",

  queued: "Placing your order…",
  queuedText: "This takes a moment.",
  entered: "You are in the draw",
  enteredText: "There is nothing more to do until the draw. You can close this page and come back.",
  drawing: "The draw is in progress",
  drawingText: "Your place in the draw will appear here.",
  waiting: "You are on the waiting list",
  waitingText:
    "If stock becomes available for your order, we will reserve the items. You can close this page and come back.",
  won: "You won the draw!",
  notDrawn: "You were not drawn.",
  place: "Your place in the draw: {place}.",
  ahead: "About {count} ahead of you.",
  next: "You are next.",
  exceedsStock: "The sale does not have that many. You keep your place in case the shop adds more.",
  lot: "Your lot number: {lot}",
  commitment: "This code, the commitment, fixes the draw's secret in advance: {commitment}",
  checkDraw: "Verify the draw",
  unpaid: "Your order is reserved",
  unpaidText: "To keep your order, pay before the deadline.",
  timeToPay: "Time left to pay: {time}",
  timeIsUp: "The deadline has passed. If you have just paid, your payment may still be accepted.",
  pay: "Pay now",
  freeText: "Your order is free. To keep it, complete it before the deadline.",
  timeToComplete: "Time left: {time}",
  complete: "Complete my order",
  confirmed: "Confirmed",
  confirmedText: "Thank you for your order!",
  expired: "Your time to pay ran out",
  expiredText: "The items are no longer reserved for you.",
  cancelled: "Cancelled",
  cancelledText: "This order has been cancelled.",
  failed: "We could not complete your order",
  failedText: "Nothing is reserved for you.",
  failedLimitText: "This order would exceed the limit per buyer, so nothing is reserved for you.",
  notServed: "Not this time",
  notServedText: "The sale ended while you were still on the waiting list.",
  alsoYours: "You also ordered: {lines}",
  refundDue: "One of your payments could not be used for this order.",
  partlyPaid: "You have paid {amount}.",
  stillToPay: "You still need to pay {amount}.",
  refunded: "{amount} has been refunded.",
  toBeRefunded: "{amount} will be refunded.",
  orderNumber: "Order number: {id}",
  moreOrders: "Show more orders ({count})",

  cancel: "Cancel my order",
  leave: "Leave the waiting list",
  withdraw: "Withdraw from the draw",
  sure: "Yes, cancel",
  keep: "No, keep it",
  enterAgain: "Enter for another item",
  again: "Order again",
  more: "Buy more",
});

/** Looks up texts, and formats numbers, durations and money for the page's language. */
export class Translator {
  /** @type {string[]} */
  language = [];
  /** @type {Map<string, Intl.NumberFormat>} */
  #formats = new Map();

  /**
   * @param {Record<string, string>} words
   * @param {string | undefined} language
   */
  constructor(words, language) {
    /** @type {Record<string, string>} */
    this.words = { ...WORDS, ...words };
    try {
      this.language = Intl.getCanonicalLocales(language);
    } catch {
      // The page's lang attribute is not a valid language tag, so the browser's language is used.
    }
  }

  /**
   * @param {string} name
   * @param {Record<string, string | number>} values
   */
  text(name, values = {}) {
    const text = this.words[name] ?? this.words.refused;
    return text.replace(/\{(\w+)\}/g, (whole, key) => values[key]?.toLocaleString(this.language) ?? whole);
  }

  /**
   * Says why an order is not possible. If the problem is about one item, the text names that item.
   * @param {Outcome} outcome
   * @param {Sale} sale
   */
  problem({ code, availability, sku }, sale) {
    const detailedKey = `${code}_${availability}`;
    const problem = this.text(detailedKey in WORDS ? detailedKey : code);
    return sku ? this.text("aboutItem", { item: itemOf(sku, sale)?.name ?? sku, problem }) : problem;
  }

  /**
   * @param {number} minor
   * @param {Sale} sale
   */
  money(minor, { currency, currency_decimals: decimals }) {
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    // Creating a format is slow, and a sale may have thousands of prices.
    const format =
      this.#formats.get(currency) ?? new Intl.NumberFormat(this.language, { style: "currency", currency, ...digits });
    this.#formats.set(currency, format);
    return format.format(minor / 10 ** decimals);
  }

  /** @param {number} milliseconds */
  duration(milliseconds) {
    const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
    const clock = new Date(1000 * seconds).toISOString().slice(11, 19);
    const days = Math.floor(seconds / 86400);
    return days > 0 ? this.text("days", { days, time: clock }) : clock.replace(/^00:/, "").replace(/^0/, "");
  }
}
