// What the element says.

/** @import { Sale } from "./doorbuster.js" */

export const WORDS = Object.freeze({
  loading: "Loading…",
  missing: "This sale is not open yet, or does not exist. This page will update by itself.",
  reconnecting: "We cannot reach the shop just now, and keep trying. You need not reload.",
  signIn: "Please sign in to take part.",

  startsIn: "Starts in {time}",
  membersStartIn: "Members start in {time}",
  membersOnly: "Open to members. Starts for everyone in {time}",
  drawIn: "The draw is in {time}",
  endsIn: "Ends in {time}",
  paused: "The sale is paused. This page will update by itself.",
  ended: "The sale has ended.",
  drawRules: "Enter any time before the draw: early or late, your chance is the same.",
  days: "{days} d {time}",

  choose: "Choose one",
  chooseSeveral: "Choose how many",
  filter: "Search the items",
  quantity: "Quantity",
  inStock: "In stock",
  left: "{count} left",
  held: "All reserved; some may come back",
  soldOut: "Sold out",
  itemPaused: "Paused",
  waitingCount: "{count} waiting",
  enteredCount: "{count} entered",
  canWait: "Waiting list open",
  limit: "Limit: {count} for each buyer.",
  total: "Total",
  buy: "Buy",
  enter: "Enter the draw",
  join: "Join the waiting list",
  sending: "Sending…",

  chooseFirst: "Choose an item first.",
  tooManyLines: "An order can have at most {count} different items.",
  sold_out: "Sorry, that is sold out.",
  sold_out_held: "All of those are reserved just now. Stay here: some may come back.",
  sold_out_in_stock: "There are not that many left. Try fewer.",
  limit_reached: "That is more than one buyer may have.",
  price_changed: "The price has changed. Please check it, and try again.",
  sale_not_started: "The sale has not started for you yet.",
  sale_paused: "That is paused just now. Please try again shortly.",
  sale_ended: "The sale has ended.",
  forbidden: "You cannot order in this sale.",
  unauthenticated: "Please sign in to take part.",
  wrong_status: "Your order has changed meanwhile.",
  refused: "That did not work. Please try again.",

  queued: "Placing your order…",
  queuedText: "This takes a moment.",
  entered: "You are in the draw",
  enteredText: "There is nothing more to do until the draw. You can close this page and come back.",
  drawing: "The draw is being made",
  drawingText: "Your place will appear here.",
  waiting: "You are in line",
  waitingText: "If it becomes free, it is reserved for you. You can close this page and come back.",
  place: "Your place in the draw: {place}.",
  ahead: "About {count} ahead of you.",
  next: "You are next.",
  lot: "Your lot: {lot}",
  checkDraw: "Check the draw",
  unpaid: "It is reserved for you",
  unpaidText: "Pay in time to keep it.",
  timeToPay: "Time left to pay: {time}",
  timeIsUp: "Your time is up. A payment that is on its way may still count.",
  pay: "Pay now",
  confirmed: "Confirmed",
  confirmedText: "It is yours. Thank you!",
  expired: "Your time ran out",
  expiredText: "The reservation has gone back on sale.",
  cancelled: "Cancelled",
  cancelledText: "This order has been cancelled.",
  failed: "We could not complete your order",
  failedText: "Nothing is reserved for you.",
  notServed: "Not this time",
  notServedText: "The sale ended before your turn came.",
  alsoYours: "Also yours: {lines}",
  refundDue: "A payment of yours did not count, and will be paid back.",

  cancel: "Cancel my order",
  leave: "Leave the line",
  withdraw: "Withdraw from the draw",
  sure: "Press again to give it up",
  again: "Try again",
  more: "Buy more",
});

/** Words, numbers, times and money, in the page's language. */
export class Voice {
  /** @type {string[]} */
  language = [];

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
      // A page's lang may be any text, and then the browser's language serves.
    }
  }

  /**
   * @param {string} name
   * @param {Record<string, string | number>} values
   */
  say(name, values = {}) {
    const text = this.words[name] ?? this.words.refused;
    return text.replace(/\{(\w+)\}/g, (whole, key) => values[key]?.toLocaleString(this.language) ?? whole);
  }

  /**
   * @param {number} minor
   * @param {Sale} sale
   */
  money(minor, { currency, currency_decimals: decimals }) {
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    return (minor / 10 ** decimals).toLocaleString(this.language, { style: "currency", currency, ...digits });
  }

  /** @param {number} milliseconds */
  duration(milliseconds) {
    const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
    const clock = new Date(1000 * seconds).toISOString().slice(11, 19);
    const days = Math.floor(seconds / 86400);
    return days > 0 ? this.say("days", { days, time: clock }) : clock.replace(/^00:/, "").replace(/^0/, "");
  }
}
