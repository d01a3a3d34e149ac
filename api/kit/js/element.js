// The custom element <doorbuster-sale>, which shows a buyer the whole sale page.

/** @import { Order, Sale, TokenSource } from "./doorbuster.js" */
/** @import { Scene } from "./scene.js" */
import { Client, Refusal, decodeClaims, doorUrl } from "./client.js";
import { createNode, createPicture, setPicture, setText } from "./dom.js";
import { DrawInfo } from "./draw-info.js";
import { allowance, byUrgency, isInProgress, orderState, salePhase } from "./facts.js";
import { ItemPicker } from "./item-picker.js";
import { OrderList } from "./order-list.js";
import { Purchase } from "./purchase.js";
import { adoptStyles } from "./styles.js";
import { TapGuard } from "./tap-guard.js";
import { Translator, WORDS } from "./words.js";

const TICK_MS = 200;

// HTMLElement does not exist outside a browser. The fallback lets server-side code import this module.
const Base = globalThis.HTMLElement ?? Object;

class SaleElement extends Base {
  static observedAttributes = ["sale", "door", "token-url", "token"];

  // A page may set these properties on the element before this module has loaded. Each initializer below keeps the
  // value that the page has already set.
  /** @type {TokenSource | undefined} */
  getToken = Reflect.get(this, "getToken");
  /** @type {Record<string, string> | undefined} */
  words = Reflect.get(this, "words");
  /** @type {Record<string, string> | undefined} */
  metadata = Reflect.get(this, "metadata");

  #picture = createPicture("picture");
  #title = createNode("h2", { part: "title" });
  #description = createNode("p", { part: "description", dir: "auto" });
  #clock = createNode("p", { role: "timer", part: "clock" });
  #status = createNode("p", { role: "status", part: "status" });
  #trouble = createNode("p", { role: "status", part: "trouble" });
  #alert = createNode("p", { role: "alert", part: "alert" });
  #signIn = createNode("a", { part: "button primary sign-in", hidden: "" });
  #orders = new OrderList({ cancel: (order) => this.#cancel(order), changed: () => this.#render() });
  #again = createNode("button", { part: "button" });
  #picker = new ItemPicker({
    edited: () => {
      this.#purchase?.forgetOutcome();
      this.#render();
    },
    submitted: () => this.#buy(),
  });
  #drawInfo = new DrawInfo();
  #body = createNode("div", { class: "stack" }, this.#orders.node, this.#again, this.#picker.form, this.#drawInfo.node);
  #guard;

  /** @type {Purchase | undefined} */
  #purchase;
  /** @type {AbortController | undefined} */
  #connection;
  #translator = new Translator({}, undefined);
  /** @type {Record<string, string> | undefined | null} The value of `words` when the translator was created. */
  #appliedWords = null;
  /** True if the buyer wants to choose items, although the buyer may already have orders. */
  #isChoosing = false;
  /** @type {Map<string, Order> | undefined} The orders as they were at the last render. */
  #seenOrders;
  #nextTick = 0;

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    const about = [this.#picture, this.#title];
    const parts = [this.#clock, this.#status, this.#signIn, this.#trouble, this.#alert, this.#body];
    root.append(createNode("div", { class: "stack" }, ...about, ...parts, this.#description));
    adoptStyles(root);
    this.#guard = new TapGuard(root);
    this.#again.onclick = () => {
      this.#isChoosing = true;
      this.#purchase?.forgetOutcome();
      this.#render();
      this.#picker.focus();
    };
  }

  connectedCallback() {
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    const options = { door: this.#door, token: () => this.#loadToken(), signal };
    const purchase = new Purchase(this.getAttribute("sale") ?? "", options, () => this.#render());
    this.#purchase = purchase;
    this.#isChoosing = false;
    this.#seenOrders = undefined;
    this.#picker.clear();

    document.addEventListener("visibilitychange", () => document.hidden || purchase.resume(), { signal });
    this.#render();
    // A script may create the element and then set the element's properties. Start in a microtask, so that the script
    // can finish first.
    queueMicrotask(() => purchase.start());
  }

  disconnectedCallback() {
    this.#connection?.abort();
    this.#connection = undefined;
  }

  /**
   * @param {string} name
   * @param {string | null} before
   * @param {string | null} after
   */
  attributeChangedCallback(name, before, after) {
    const isRenewal = name === "token" && decodeClaims(before).sub === decodeClaims(after).sub;
    if (!this.#connection || isRenewal) return;
    this.disconnectedCallback();
    this.connectedCallback();
  }

  get #door() {
    return doorUrl(this.getAttribute("door"));
  }

  async #loadToken() {
    const address = this.getAttribute("token-url");
    if (this.getToken) return await this.getToken();
    if (!address) return this.getAttribute("token") ?? undefined;

    const response = await fetch(address, {
      cache: "no-store",
      redirect: "manual",
      signal: AbortSignal.timeout(10000),
    });
    const leadsToLogin = response.type === "opaqueredirect";
    if (leadsToLogin || response.status === 401 || response.status === 403) return undefined;
    if (!response.ok) throw new Error(`${address} responded with status ${response.status}`);
    const text = (await response.text()).trim();
    if (text.startsWith("<")) return undefined; // HTML is probably the shop's login page, so there is no token.
    return text.startsWith("{") ? JSON.parse(text).token : text;
  }

  async #buy() {
    const purchase = this.#purchase;
    const choice = purchase?.sale && this.#picker.read(purchase.sale);
    let order;
    if (choice) {
      const metadata = this.metadata || choice.metadata ? { ...this.metadata, ...choice.metadata } : undefined;
      this.#isChoosing = true; // Keep the form open, even if the response reveals an order from another tab.
      order = await purchase.buy({ ...choice, metadata });
    }
    if (order) {
      this.#isChoosing = false;
      this.#picker.clear();
    }
    this.#render();
    if (order) this.#orders.focus(order.id);
    else if (this.#picker.form.hidden) this.#alert.scrollIntoView({ block: "nearest" });
    else this.#picker.revealAlert();
  }

  /** @param {Order} order */
  async #cancel(order) {
    await this.#purchase?.cancel(order);
    this.#render();
    this.#orders.focus(order.id);
  }

  #render() {
    const purchase = this.#purchase;
    if (!purchase || !this.#connection) return;
    if (this.words !== this.#appliedWords) {
      this.#appliedWords = this.words;
      this.#translator = new Translator(this.words ?? {}, this.closest("[lang]")?.getAttribute("lang") || undefined);
    }
    const translator = this.#translator;
    const { sale } = purchase;
    const scene = sale && this.#sceneOf(purchase, sale);
    // Render again at the exact moment when the countdown ends, so that the button opens on time.
    clearTimeout(this.#nextTick);
    const untilChange = (scene?.phase.until ?? Infinity) - purchase.client.now();
    this.#nextTick = setTimeout(() => this.#render(), Math.min(TICK_MS, untilChange + 1));

    setText(this.#title, sale?.title ?? "");
    setPicture(this.#picture, sale?.image_url);
    setText(this.#description, sale?.description ?? "");
    const trouble = purchase.broken ? "broken" : purchase.reconnecting ? "reconnecting" : "";
    setText(this.#trouble, trouble && translator.text(trouble));
    const signInUrl = purchase.tokenProblem === "unauthenticated" ? (this.getAttribute("sign-in") ?? "") : "";
    setText(this.#signIn, signInUrl && translator.text("signInButton"));
    this.#signIn.href = signInUrl.replace("{return}", encodeURIComponent(location.href));
    this.#body.hidden = !scene;
    if (scene) return this.#showSale(scene);
    const state = purchase.saleNotFound ? "missing" : "loading";
    setText(this.#status, translator.text(state));
    setText(this.#clock, "");
    setText(this.#alert, "");
    this.#setState(state);
  }

  /**
   * @param {Purchase} purchase
   * @param {Sale} sale
   * @returns {Scene}
   */
  #sceneOf(purchase, sale) {
    const now = purchase.client.now();
    const isMember = sale.early_scope !== undefined && purchase.client.hasScope(sale.early_scope);
    return {
      purchase,
      sale,
      orders: byUrgency(purchase.orders ?? []),
      now,
      phase: salePhase(sale, now, isMember),
      translator: this.#translator,
      isGuarding: false,
      checkoutUrl: (id) => this.#checkoutUrl(id),
    };
  }

  /** @param {Scene} scene */
  #showSale(scene) {
    const { purchase, sale, orders, now, phase, translator } = scene;
    const hadFocus = this.shadowRoot?.activeElement;
    const changedOrders = this.#noteChanges(purchase, orders);
    const mayOrder = phase.name !== "ended" && allowance(orders, sale) > 0;
    const showsPicker = mayOrder && (orders.length === 0 || this.#isChoosing);
    const states = orders.map((order) => orderState(order, sale, now));
    this.#guard.noteLayout(`${showsPicker} ${states}`);

    const countdown = phase.until && (mayOrder || orders.some((order) => order.status === "waiting")) ? phase.until : 0;
    setText(this.#clock, countdown ? translator.text(phase.name, { time: translator.duration(countdown - now) }) : "");
    const statusTexts = statusKeys(scene).map((key) => translator.text(key));
    setText(this.#status, statusTexts.join(" "));
    const { outcome } = purchase;
    setText(this.#alert, outcome && !showsPicker ? translator.problem(outcome, sale) : "");
    this.#orders.show({ ...scene, isGuarding: this.#guard.isGuarding });
    const hasLiveOrder = orders.some((order) => isInProgress(order) || order.status === "confirmed");
    const againKey = states.includes("entered") ? "enterAgain" : hasLiveOrder ? "more" : "again";
    const offersAgain = mayOrder && !showsPicker && !states.includes("queued");
    setText(this.#again, offersAgain ? translator.text(againKey) : "");
    this.#picker.form.hidden = !showsPicker;
    if (showsPicker) this.#picker.show(scene);
    this.#drawInfo.show(scene, this.#door);

    const choosing = purchase.sending ? "sending" : "choosing";
    const state = showsPicker || orders.length === 0 ? choosing : states[0];
    this.#setState(purchase.tokenProblem === "unauthenticated" ? "signedOut" : state);
    const hasLostFocus = hadFocus && (hadFocus !== this.shadowRoot?.activeElement || hadFocus.closest("[hidden]"));
    if (hasLostFocus && showsPicker) this.#picker.focus();
    else if (hasLostFocus) this.#orders.focus(orders[0]?.id);
    for (const detail of changedOrders) {
      this.dispatchEvent(new CustomEvent("doorbuster-order", { detail, bubbles: true }));
    }
  }

  /**
   * Returns the orders that have changed since the last render. When the orders are first loaded, it returns only the
   * most urgent order, because the page should not react to the buyer's old orders.
   * @param {Purchase} purchase
   * @param {Order[]} orders
   */
  #noteChanges(purchase, orders) {
    const seen = this.#seenOrders;
    this.#seenOrders = purchase.orders && new Map(orders.map((order) => [order.id, order]));
    if (!seen) return orders.slice(0, 1);
    const changed = orders.filter((order) => order.version !== seen.get(order.id)?.version);
    // Close the form when an order gets its units, so that the buyer notices.
    const hasGotUnits = (/** @type {Order} */ order) => {
      const before = seen.get(order.id)?.status;
      return (
        (before === "waiting" || before === "expired") && (order.status === "unpaid" || order.status === "confirmed")
      );
    };
    if (changed.some(hasGotUnits)) this.#isChoosing = false;
    return changed;
  }

  /** @param {string} state */
  #setState(state) {
    if (this.dataset.state !== state) this.dataset.state = state;
  }

  /** @param {string} id */
  #checkoutUrl(id) {
    const address = this.getAttribute("checkout") ?? "";
    if (address === "" || address.includes("{order}")) return address.replace("{order}", id);
    const url = new URL(address, location.href);
    url.searchParams.set("order", id);
    return url.href;
  }
}

/**
 * Returns the keys of the texts that say whether this buyer can order.
 * @param {Scene} scene
 */
function statusKeys({ purchase: { tokenProblem }, phase }) {
  const ofSale = !phase.until ? phase.name : phase.name === "membersOnly" && phase.open ? "earlyAccess" : "";
  const invitation = phase.name === "ended" ? "" : "signIn";
  const ofBuyer = tokenProblem === "unauthenticated" ? invitation : (tokenProblem ?? "");
  return [ofSale, ofBuyer].filter(Boolean);
}

if (globalThis.customElements && !customElements.get("doorbuster-sale")) {
  customElements.define("doorbuster-sale", SaleElement);
}

export { Client, Refusal, SaleElement, WORDS };
