// The front page: a list of sales with a search and pages.

import { apiPath, callApi, serverNow } from "./api.js";
import { health } from "./banners.js";
import { actionButton, badge, el, link, muted, numeric, routeToHash, row, table, updateChildren } from "./dom.js";
import { formatCount, formatMoney, formatTime } from "./format.js";

/** @import { Sale, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

const SALES_PER_PAGE = 50;

/** @type {Record<string, {label: string, states: string, ifEmpty: string}>} */
const GROUPS = {
  live: { label: "Live or coming", states: "scheduled,open,paused,ended", ifEmpty: "No sale is live or coming." },
  open: { label: "Open", states: "open", ifEmpty: "No sale is open." },
  closed: { label: "Closed", states: "closed", ifEmpty: "No sale has closed yet." },
  all: { label: "All sales", states: "", ifEmpty: "There are no sales yet." },
};

/**
 * @param {boolean} isOperator
 * @param {string[]} route The group, the search text, and the cursor of each page after the first.
 * @returns {Promise<View>}
 */
export async function salesView(isOperator, [groupName = "", searchText = "", ...cursors]) {
  const options = Object.entries(GROUPS).map(([value, { label }]) => el("option", { value }, label));
  const group = el("select", { name: "group", ariaLabel: "Which sales" }, ...options);
  group.value = Object.hasOwn(GROUPS, groupName) ? groupName : "live";
  const label = "Find a sale by its name";
  const search = el("input", { type: "search", name: "sale", value: searchText, placeholder: label, ariaLabel: label });
  search.maxLength = 60;
  const list = el("div", { className: "stack" });
  let hasChosenGroup = groupName !== "";
  let next = "";
  let latestRequest = 0;

  async function refresh() {
    const request = ++latestRequest;
    const { states, ifEmpty } = GROUPS[group.value];
    const query = new URLSearchParams({ brief: "true", limit: String(SALES_PER_PAGE), state: states });
    query.set("q", search.value);
    query.set("after", cursors.at(-1) ?? "");
    /** @type {Schemas["Sales"]} */
    const page = await callApi(`${apiPath("sales")}?${query}`);
    if (request !== latestRequest) return;
    next = page.next ?? "";
    const buttons = [
      cursors.length > 0 ? actionButton("newer", "Newer sales") : "",
      next ? actionButton("older", "Older sales") : "",
      page.sales.length === 0 && group.value !== "all" ? actionButton("all", "Look in all sales") : "",
    ];
    const sales = salesTable(page.sales, search.value.trim() ? "No sale matches your search." : ifEmpty);
    updateChildren(list, sales, el("div", { className: "buttons" }, ...buttons));
  }

  /**
   * Moves to a page, and puts the page into the address. So the Back button returns to the same page.
   * @param {string[]} newCursors
   */
  function goTo(newCursors) {
    cursors = newCursors;
    next = "";
    history.replaceState(null, "", routeToHash(["list", group.value, search.value, ...cursors]));
    scrollTo(0, 0);
  }

  function showFirstPage() {
    goTo([]);
    refresh().catch(() => {}); // The next periodic refresh will show the error.
  }

  group.onchange = () => {
    hasChosenGroup = true;
    showFirstPage();
  };
  search.oninput = () => {
    if (!hasChosenGroup) group.value = search.value.trim() ? "all" : "live";
    showFirstPage();
  };
  await refresh();
  const create = isOperator ? Object.assign(link("New sale", "new"), { className: "button primary" }) : "";
  return {
    title: "Sales",
    nodes: [row(el("h1", {}, "Sales"), create), el("section", {}, row(search, group), list)],
    refresh,
    actions: {
      older: () => next && goTo([...cursors, next]),
      newer: () => goTo(cursors.slice(0, -1)),
      all: () => {
        group.value = "all";
        goTo([]);
      },
    },
  };
}

/**
 * @param {Sale[]} sales
 * @param {string} ifEmpty
 */
function salesTable(sales, ifEmpty) {
  const columns = ["Sale", "State", "Starts", "Ends", numeric("Confirmed"), numeric("Takings")];
  const rows = sales.map((sale) => [
    el("span", {}, link(sale.title, "sales", sale.slug), el("br"), muted(sale.slug)),
    stateBadges(sale),
    formatTime(sale.starts_at),
    formatTime(sale.ends_at),
    link(formatCount(sale.totals.confirmed), "sales", sale.slug, "orders", "confirmed"),
    formatMoney(sale.totals.takings_minor, sale),
  ]);
  return table(columns, rows, ifEmpty);
}

/** @param {Sale} sale */
export function isOver(sale) {
  return sale.state === "ended" || sale.state === "closed";
}

/** @param {Sale} sale */
export function isInEarlyAccess(sale) {
  return sale.state === "scheduled" && new Date(sale.early_starts_at ?? "") <= serverNow();
}

/** @param {Sale} sale */
export function stateBadges(sale) {
  const isEarly = isInEarlyAccess(sale);
  const alsoPaused = sale.paused && sale.state === "scheduled";
  const shouldSell = sale.state === "open" || (isEarly && !sale.paused);
  const isDown = health?.redis_up === false || sale.gate === "unreachable" || sale.gate === "rebuilding";
  const normal = isEarly ? badge("open", "early access") : badge(sale.state);
  return el(
    "span",
    {},
    shouldSell && isDown ? badge("fail", "not selling") : normal,
    " ",
    alsoPaused ? badge("paused") : "",
  );
}
