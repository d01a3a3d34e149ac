// The custom element <doorbuster-sale>, which shows a buyer the whole sale page.

/** @import { Sale, TokenSource } from "./doorbuster.js" */
import { Client, Refusal, decodeClaims, doorUrl } from "./client.js";
import { createNode, setText } from "./dom.js";
import { ItemPicker } from "./item-picker.js";
import { OrderStatus, orderState } from "./order-status.js";
import { Purchase } from "./purchase.js";
import { STYLES } from "./styles.js";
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

  #title = createNode("h2", { part: "title" });
  #clock = createNode("p", { role: "timer", part: "clock" });
  #status = createNode("p", { role: "status", part: "status" });
  #trouble = createNode("p", { role: "status", part: "trouble" });
  #alert = createNode("p", { role: "alert", part: "alert" });
  #picker = new ItemPicker(
    () => this.#render(),
    () => this.#buy(),
  );
  #orderStatus = new OrderStatus({
    cancel: () => this.#purchase?.cancel(),
    again: () => this.#purchase?.chooseAgain(),
    changed: () => this.#render(),
  });

  /** @type {Purchase | undefined} */
  #purchase;
  /** @type {AbortController | undefined} */
  #connection;
  #translator = new Translator({}, undefined);
  /** @type {Record<string, string> | undefined | null} The value of `words` when the translator was created. */
  #appliedWords = null;
  #validationError = "";
  #lastEventKey = "";

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    root.adoptedStyleSheets = [sheet];
    const parts = [this.#title, this.#clock, this.#status, this.#trouble, this.#orderStatus.section, this.#picker.form];
    root.append(createNode("div", { class: "stack" }, ...parts, this.#alert));
  }

  connectedCallback() {
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    const options = { door: this.#door, token: () => this.#loadToken(), signal };
    const purchase = new Purchase(this.getAttribute("sale") ?? "", options, () => this.#render());
    this.#purchase = purchase;

    const ticks = setInterval(() => this.#render(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(ticks));
    document.addEventListener("visibilitychange", () => document.hidden || purchase.refresh(), { signal });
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

  #buy() {
    const lines = this.#picker.lines();
    const maxLines = this.#purchase?.sale?.max_lines ?? 1;
    this.#validationError = "";
    if (lines.length === 0) this.#validationError = this.#translator.text("chooseFirst");
    if (lines.length > maxLines) this.#validationError = this.#translator.text("tooManyLines", { count: maxLines });
    if (!this.#validationError) this.#purchase?.buy({ lines, metadata: this.metadata });
    this.#render();
  }

  #render() {
    const purchase = this.#purchase;
    if (!purchase || !this.#connection) return;
    if (this.words !== this.#appliedWords) {
      this.#appliedWords = this.words;
      this.#translator = new Translator(this.words ?? {}, this.closest("[lang]")?.getAttribute("lang") || undefined);
    }
    const translator = this.#translator;
    const { sale, order } = purchase;
    const now = purchase.client.now();
    const hadFocus = this.shadowRoot?.activeElement;
    setText(this.#title, sale?.title ?? "");
    setText(this.#trouble, purchase.reconnecting ? translator.text("reconnecting") : "");
    setText(this.#alert, this.#validationError || this.#refusalText(purchase.refusal));
    if (!sale) {
      setText(this.#status, translator.text(purchase.saleNotFound ? "missing" : "loading"));
      this.#orderStatus.section.hidden = this.#picker.form.hidden = this.#clock.hidden = true;
      this.#setState(purchase.saleNotFound ? "missing" : "loading");
      return;
    }

    const phase = this.#salePhase(sale, now, purchase.earlyAccessRefused);
    const isDecided = order && order.status !== "waiting" && order.status !== "queued";
    setText(
      this.#clock,
      phase.until && !isDecided ? translator.text(phase.name, { time: translator.duration(phase.until - now) }) : "",
    );
    const notice = purchase.signedOut ? "signIn" : phase.until ? "" : phase.name;
    setText(this.#status, notice && translator.text(notice));
    this.#orderStatus.section.hidden = !order;
    this.#picker.form.hidden = Boolean(order) || phase.name === "ended";
    if (order) {
      const draw = `${this.#door}/v1/sales/${sale.slug}/draw`;
      this.#orderStatus.show(purchase, order, sale, translator, { checkoutUrl: (id) => this.#checkoutUrl(id), draw });
      this.#dispatchOrderEvent(order);
    } else {
      const open = phase.open && Boolean(purchase.orders) && !purchase.signedOut;
      const beforeDraw = now < Date.parse(sale.draw_at ?? "");
      this.#picker.show(sale, translator, { open, sending: purchase.sending, beforeDraw });
    }
    this.#setState(order ? orderState(order, sale, now) : purchase.sending ? "sending" : "choosing");
    if (hadFocus?.closest("[hidden]")) (order ? this.#orderStatus : this.#picker).focus();
  }

  /** @param {string} state */
  #setState(state) {
    if (this.dataset.state !== state) this.dataset.state = state;
  }

  /**
   * Determines the sale's current phase. This method compares the sale's times with `now`, because `sale.state` may be
   * several seconds old.
   * @param {Sale} sale
   * @param {number} now
   * @param {boolean} earlyAccessRefused Whether the door has refused this buyer early access.
   * @returns {{name: string, open: boolean, until?: number}} `name` is the key of the text in WORDS. `until` is the
   *   time at which the countdown ends.
   */
  #salePhase(sale, now, earlyAccessRefused) {
    const times = [sale.early_starts_at, sale.starts_at, sale.draw_at, sale.ends_at];
    const [early, start, draw, end] = times.map((time) => Date.parse(time ?? ""));
    if (now >= end || sale.state === "ended" || sale.state === "closed") return { name: "ended", open: false };
    if (sale.state === "paused") return { name: "paused", open: false };
    if (sale.state === "scheduled" && now < start) {
      if (now < early) return { name: "membersStartIn", open: false, until: early };
      if (early && !earlyAccessRefused) return { name: "membersOnly", open: true, until: start };
      return { name: "startsIn", open: false, until: start };
    }
    return now < draw ? { name: "drawIn", open: true, until: draw } : { name: "endsIn", open: true, until: end };
  }

  /** @param {Refusal | undefined} refusal */
  #refusalText(refusal) {
    if (!refusal || refusal.code === "unauthenticated") return "";
    const detailedKey = `${refusal.code}_${refusal.availability}`;
    return this.#translator.text(detailedKey in WORDS ? detailedKey : refusal.code);
  }

  /** @param {string} id */
  #checkoutUrl(id) {
    const address = this.getAttribute("checkout") ?? "";
    if (address === "" || address.includes("{order}")) return address.replace("{order}", id);
    const url = new URL(address, location.href);
    url.searchParams.set("order", id);
    return url.href;
  }

  /** @param {import("./doorbuster.js").Order} order */
  #dispatchOrderEvent(order) {
    const eventKey = `${order.id} ${order.version}`;
    if (eventKey === this.#lastEventKey) return;
    this.#lastEventKey = eventKey;
    this.dispatchEvent(new CustomEvent("doorbuster-order", { detail: order, bubbles: true }));
  }
}

if (globalThis.customElements && !customElements.get("doorbuster-sale")) {
  customElements.define("doorbuster-sale", SaleElement);
}

export { Client, Refusal, SaleElement, WORDS };
