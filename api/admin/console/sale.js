// @ts-check
// The operator's view of one sale.

import { call, path } from "./api.js";
import { badge, complain, count, el, figures, history, money, muted, section, table, update, when, words } from "./dom.js";

/** @typedef {import("./api.js").Sale} Sale */
/** @typedef {import("./api.js").Activity} Activity */

const MOST_ITEMS = 100; // at once; the filter finds the others

/** @param {string} slug @param {boolean} operator @returns {Promise<import("./dom.js").View>} */
export async function saleView(slug, operator) {
  const [top, numbers, pace, refusals, items, log] = [el("div"), el("div"), el("div"), el("div"), el("div"), el("div")];
  const filter = el("input", { type: "search", placeholder: "Filter by SKU or name", ariaLabel: "Filter items" });
  /** @type {Sale} */
  let sale;
  let refreshes = 0;

  const showItems = () => update(items, ...itemTable(sale, filter.value.toLowerCase(), operator && sale.state !== "closed"));
  async function refresh(withLog = refreshes++ % 5 === 0) {
    const [now, activity, changes] = await Promise.all([
      call(path("sales", slug)), call(path("sales", slug, "activity")), withLog && call(path("sales", slug, "log")),
    ]);
    sale = now;
    update(top, ...heading(sale, operator));
    update(numbers, totals(sale));
    update(pace, ...plot(activity));
    update(refusals, table(["Cause", "#Orders"],
      Object.entries(/** @type {Activity} */ (activity).refusals).sort((a, b) => b[1] - a[1]).map(([code, n]) => [words(code), count(n)]), "None."));
    showItems();
    if (changes) update(log, history(changes.log, "Nothing yet."));
  }

  /** A button says what it does in its name and value, since a refresh may keep or replace it. */
  async function act(/** @type {MouseEvent} */ event) {
    // The second click of a double one would meet the opposite button.
    if (!(event.target instanceof HTMLButtonElement) || event.detail > 1) return;
    const { name, value: sku, textContent } = event.target;
    try {
      if (name === "restock") await restock(slug, sku);
      else await call(sku ? path("sales", slug, "items", sku) : path("sales", slug), "PATCH", { paused: textContent?.startsWith("Pause") });
      complain("");
      await refresh(true);
    } catch (error) {
      complain(/** @type {Error} */ (error).message);
    }
  }
  top.onclick = items.onclick = act;
  filter.oninput = showItems;

  await refresh();
  return {
    title: slug, refresh,
    node: [
      top, numbers, el("div", { className: "split" }, section("Orders a second", pace), section("Refusals", refusals)),
      el("section", { id: "items" }, el("div", { className: "row" }, el("h2", {}, "Stock"), filter), items), section("Changes", log),
    ],
  };
}

/** @param {Sale} sale @param {boolean} operator */
function heading(sale, operator) {
  const row = el("div", { className: "row" }, el("h1", {}, el("bdi", {}, sale.title), " ", badge(sale.state)),
    ...["orders", "payments"].map((what) => el("a", { href: path("sales", sale.slug, `${what}.csv`) }, `Export ${what}`)));
  if (operator && sale.state !== "closed") row.append(el("button", { name: "pause", className: "primary" }, sale.paused ? "Resume sale" : "Pause sale"));
  return [row, muted(`${sale.slug} · ${when(sale.starts_at)} to ${when(sale.ends_at)}`)];
}

/** @param {Sale} sale */
function totals(sale) {
  const t = sale.totals;
  return figures([
    ["Confirmed orders", count(t.confirmed), `worth ${money(t.confirmed_minor, sale)}`],
    ["Unpaid orders", count(t.unpaid), `${count(t.expired)} expired, ${count(t.cancelled)} cancelled, ${count(t.failed)} failed`],
    ["Backlog", count(sale.queued), sale.queued ? `the oldest for ${sale.oldest_queued_seconds.toFixed(1)} s` : "nothing is queued"],
    ["Takings", money(t.takings_minor, sale)],
    ["Refunds due", money(t.refund_due_minor, sale), `${money(t.refunded_minor, sale)} refunded`],
  ]);
}

/** @param {Activity} activity */
function plot({ from, orders }) {
  const peak = Math.max(...orders);
  const clock = (/** @type {number} */ second) => new Date(Date.parse(from) + 1000 * second).toLocaleTimeString();
  const bars = orders.map((n, second) => {
    const bar = el("div", { title: `${clock(second)}: ${count(n)}` });
    bar.style.height = n ? `max(2px, ${(100 * n) / peak}%)` : "0";
    return bar;
  });
  const summary = `${count(orders.reduce((a, b) => a + b))} orders, at most ${count(peak)} a second`;
  return [
    muted(summary), el("div", { className: "plot", role: "img", ariaLabel: summary }, ...bars),
    el("div", { className: "row" }, muted(clock(0)), muted(clock(orders.length - 1))),
  ];
}

/** @param {Sale} sale @param {string} filter @param {boolean} changeable */
function itemTable(sale, filter, changeable) {
  const matching = sale.items.filter((item) => `${item.sku}\n${item.name}`.toLowerCase().includes(filter));
  const rows = matching.slice(0, MOST_ITEMS).map((item) => [
    el("span", {}, el("bdi", {}, item.sku), " ", item.paused ? badge("paused") : ""), item.name, money(item.price_minor, sale),
    count(item.stock), el("b", {}, count(item.available)), count(item.unpaid), count(item.confirmed),
    ...changeable ? [el("span", {},
      el("button", { name: "restock", value: item.sku, title: item.sku }, "Restock"),
      el("button", { name: "pause", value: item.sku, title: item.sku }, item.paused ? "Resume" : "Pause"))] : [],
  ]);
  return [
    table(["SKU", "~Name", "#~Price", "#~Stock", "#Available", "#~Unpaid", "#~Confirmed", ...changeable ? ["#Actions"] : []], rows, "No item matches."),
    matching.length > MOST_ITEMS ? muted(`The first ${MOST_ITEMS} of ${count(matching.length)} items; filter to find the others.`, "p") : "",
  ];
}

/**
 * Asks for a change of stock, and makes it. One key serves for as long as the
 * dialog is open, so a second click after a lost answer cannot make it twice.
 * @param {string} slug @param {string} sku
 * @returns {Promise<unknown>} Once the dialog has closed.
 */
function restock(slug, sku) {
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
  const form = /** @type {HTMLFormElement} */ (dialog.firstElementChild);
  const [title, fault] = form.querySelectorAll("h2, [role=alert]");
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  form.reset();
  update(title, `Restock ${sku}`);
  update(fault);
  form.onclick = (event) => event.target === form.elements.namedItem("close") ? dialog.close() : undefined;
  form.onsubmit = (event) => {
    event.preventDefault();
    const typed = new FormData(form);
    call(path("sales", slug, "items", sku, "stock"), "POST", { delta: Number(typed.get("delta")), note: typed.get("note") }, { "Idempotency-Key": key })
      .then(() => dialog.close(), (error) => update(fault, error.message));
  };
  dialog.showModal();
  return new Promise((closed) => { dialog.onclose = closed; });
}
