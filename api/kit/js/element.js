// The custom element <doorbuster-sale>, which shows a buyer the whole sale page.

/** @import { Sale, TokenSource } from "./doorbuster.js" */
import { Chooser } from "./chooser.js";
import { Client, Refusal, claimsOf, doorUrl } from "./client.js";
import { node, write } from "./nodes.js";
import { Purchase } from "./purchase.js";
import { Story, stateOf } from "./story.js";
import { STYLES } from "./styles.js";
import { Voice, WORDS } from "./words.js";

const TICK_MS = 200;

// HTMLElement does not exist outside a browser. The fallback lets server-side code import this module.
const Base = globalThis.HTMLElement ?? Object;

class SaleElement extends Base {
  static observedAttributes = ["sale", "door", "token-url", "token"];

  // A page may set these properties before this module has loaded. Each initializer keeps any value that is already
  // set.
  /** @type {TokenSource | undefined} */
  getToken = Reflect.get(this, "getToken");
  /** @type {Record<string, string> | undefined} */
  words = Reflect.get(this, "words");
  /** @type {Record<string, string> | undefined} */
  metadata = Reflect.get(this, "metadata");

  #title = node("h2", { part: "title" });
  #clock = node("p", { role: "timer", part: "clock" });
  #status = node("p", { role: "status", part: "status" });
  #trouble = node("p", { role: "status", part: "trouble" });
  #alert = node("p", { role: "alert", part: "alert" });
  #chooser = new Chooser(
    () => this.#show(),
    () => this.#buy(),
  );
  #story = new Story({
    cancel: () => this.#purchase?.cancel(),
    again: () => this.#purchase?.chooseAgain(),
    changed: () => this.#show(),
  });

  /** @type {Purchase | undefined} */
  #purchase;
  /** @type {AbortController | undefined} */
  #running;
  #voice = new Voice({}, undefined);
  /** @type {Record<string, string> | undefined | null} The value of `words` when the translator was created. */
  #voiced = null;
  #complaint = "";
  #announced = "";

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLES);
    root.adoptedStyleSheets = [sheet];
    const parts = [this.#title, this.#clock, this.#status, this.#trouble, this.#story.section, this.#chooser.form];
    root.append(node("div", { class: "stack" }, ...parts, this.#alert));
  }

  connectedCallback() {
    this.#running = new AbortController();
    const { signal } = this.#running;
    const options = { door: this.#door, token: () => this.#token(), signal };
    const purchase = new Purchase(this.getAttribute("sale") ?? "", options, () => this.#show());
    this.#purchase = purchase;

    const ticks = setInterval(() => this.#show(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(ticks));
    document.addEventListener("visibilitychange", () => document.hidden || purchase.refresh(), { signal });
    this.#show();
    // Start in a microtask, so that a script that has just created the element can first set its properties.
    queueMicrotask(() => purchase.start());
  }

  disconnectedCallback() {
    this.#running?.abort();
    this.#running = undefined;
  }

  /**
   * @param {string} name
   * @param {string | null} before
   * @param {string | null} after
   */
  attributeChangedCallback(name, before, after) {
    const isRenewal = name === "token" && claimsOf(before).sub === claimsOf(after).sub;
    if (!this.#running || isRenewal) return;
    this.disconnectedCallback();
    this.connectedCallback();
  }

  get #door() {
    return doorUrl(this.getAttribute("door"));
  }

  async #token() {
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
    if (text.startsWith("<")) return undefined; // An HTML response is taken to be the shop's login page.
    return text.startsWith("{") ? JSON.parse(text).token : text;
  }

  #buy() {
    const lines = this.#chooser.lines();
    const most = this.#purchase?.sale?.max_lines ?? 1;
    this.#complaint = "";
    if (lines.length === 0) this.#complaint = this.#voice.say("chooseFirst");
    if (lines.length > most) this.#complaint = this.#voice.say("tooManyLines", { count: most });
    if (!this.#complaint) this.#purchase?.buy({ lines, metadata: this.metadata });
    this.#show();
  }

  #show() {
    const purchase = this.#purchase;
    if (!purchase || !this.#running) return;
    if (this.words !== this.#voiced) {
      this.#voiced = this.words;
      this.#voice = new Voice(this.words ?? {}, this.closest("[lang]")?.getAttribute("lang") || undefined);
    }
    const voice = this.#voice;
    const { sale, order } = purchase;
    const now = purchase.client.now();
    const hadFocus = this.shadowRoot?.activeElement;
    write(this.#title, sale?.title ?? "");
    write(this.#trouble, purchase.troubled ? voice.say("reconnecting") : "");
    write(this.#alert, this.#complaint || this.#refusalText(purchase.refusal));
    if (!sale) {
      write(this.#status, voice.say(purchase.missing ? "missing" : "loading"));
      this.#story.section.hidden = this.#chooser.form.hidden = this.#clock.hidden = true;
      this.#setState(purchase.missing ? "missing" : "loading");
      return;
    }

    const phase = this.#phaseOf(sale, now, purchase.tooEarly);
    const isDecided = order && order.status !== "waiting" && order.status !== "queued";
    write(
      this.#clock,
      phase.until && !isDecided ? voice.say(phase.name, { time: voice.duration(phase.until - now) }) : "",
    );
    const notice = purchase.signedOut ? "signIn" : phase.until ? "" : phase.name;
    write(this.#status, notice && voice.say(notice));
    this.#story.section.hidden = !order;
    this.#chooser.form.hidden = Boolean(order) || phase.name === "ended";
    if (order) {
      const draw = `${this.#door}/v1/sales/${sale.slug}/draw`;
      this.#story.show(purchase, order, sale, voice, { checkoutOf: (id) => this.#checkoutOf(id), draw });
      this.#announce(order);
    } else {
      const open = phase.open && Boolean(purchase.orders) && !purchase.signedOut;
      const beforeDraw = now < Date.parse(sale.draw_at ?? "");
      this.#chooser.show(sale, voice, { open, sending: purchase.sending, beforeDraw });
    }
    this.#setState(order ? stateOf(order, sale, now) : purchase.sending ? "sending" : "choosing");
    if (hadFocus?.closest("[hidden]")) (order ? this.#story : this.#chooser).focus();
  }

  /** @param {string} state */
  #setState(state) {
    if (this.dataset.state !== state) this.dataset.state = state;
  }

  /**
   * Works out the sale's current phase. It compares the sale's times with the clock, because the `state` that was
   * fetched may be several seconds old.
   * @param {Sale} sale
   * @param {number} now
   * @param {boolean} noMember Whether the door has refused this buyer early access.
   * @returns {{name: string, open: boolean, until?: number}} `name` is the key of the text in WORDS. `until` is the
   *   time at which the countdown ends.
   */
  #phaseOf(sale, now, noMember) {
    const times = [sale.early_starts_at, sale.starts_at, sale.draw_at, sale.ends_at];
    const [early, start, draw, end] = times.map((time) => Date.parse(time ?? ""));
    if (now >= end || sale.state === "ended" || sale.state === "closed") return { name: "ended", open: false };
    if (sale.state === "paused") return { name: "paused", open: false };
    if (sale.state === "scheduled" && now < start) {
      if (now < early) return { name: "membersStartIn", open: false, until: early };
      if (early && !noMember) return { name: "membersOnly", open: true, until: start };
      return { name: "startsIn", open: false, until: start };
    }
    return now < draw ? { name: "drawIn", open: true, until: draw } : { name: "endsIn", open: true, until: end };
  }

  /** @param {Refusal | undefined} refusal */
  #refusalText(refusal) {
    if (!refusal || refusal.code === "unauthenticated") return "";
    const precise = `${refusal.code}_${refusal.availability}`;
    return this.#voice.say(precise in WORDS ? precise : refusal.code);
  }

  /** @param {string} id */
  #checkoutOf(id) {
    const address = this.getAttribute("checkout") ?? "";
    if (address === "" || address.includes("{order}")) return address.replace("{order}", id);
    const url = new URL(address, location.href);
    url.searchParams.set("order", id);
    return url.href;
  }

  /** @param {import("./doorbuster.js").Order} order */
  #announce(order) {
    const edition = `${order.id} ${order.version}`;
    if (edition === this.#announced) return;
    this.#announced = edition;
    this.dispatchEvent(new CustomEvent("doorbuster-order", { detail: order, bubbles: true }));
  }
}

if (globalThis.customElements && !customElements.get("doorbuster-sale")) {
  customElements.define("doorbuster-sale", SaleElement);
}

export { Client, Refusal, SaleElement, WORDS };
