// The script of the shop's pages. Each part does nothing on a page that lacks the part's element.

/** @param {number} milliseconds */
const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds * (1 + Math.random())));

/** Shows each time in the visitor's own time zone. */
function localiseTimes() {
  const language = navigator.languages.find((tag) => tag.startsWith(document.documentElement.lang));
  const format = new Intl.DateTimeFormat(language ?? document.documentElement.lang, {
    weekday: "short",
    day: "numeric",
    month: "short",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short",
  });
  for (const time of document.querySelectorAll("time")) time.textContent = format.format(new Date(time.dateTime));
}

/**
 * Fetches a proof-of-work challenge, and finds the number that solves it.
 * @returns {Promise<string>}
 */
async function solveChallenge() {
  const response = await fetch("/sign-in/challenge").catch(() => undefined);
  if (!response?.ok) return pause(2000).then(solveChallenge);
  /** @type {{challenge: string, salt: string, maxNumber: number}} */
  const puzzle = await response.json();
  const wanted = (puzzle.challenge.match(/../g) ?? []).map((digits) => parseInt(digits, 16));
  const encoder = new TextEncoder();
  /** @param {number} number */
  async function solves(number) {
    const hash = await crypto.subtle.digest("SHA-256", encoder.encode(puzzle.salt + number));
    return new Uint8Array(hash).every((byte, i) => byte === wanted[i]);
  }
  const batchSize = 500;
  for (let first = 0; first <= puzzle.maxNumber; first += batchSize) {
    const results = await Promise.all(Array.from({ length: batchSize }, (_, i) => solves(first + i)));
    if (results.includes(true)) return JSON.stringify({ ...puzzle, number: first + results.indexOf(true) });
    await pause(0); // Let the browser react to the visitor's typing.
  }
  return "";
}

/**
 * Makes a form ignore further presses while it is being sent.
 * @param {HTMLFormElement} form
 */
function guardForm(form) {
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  const label = button.textContent;
  const proofInput = /** @type {HTMLInputElement | null} */ (form.elements.namedItem("proof"));
  let proof = proofInput && solveChallenge();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    button.textContent = button.dataset.busy ?? label;
    if (proofInput && proof) proofInput.value = await proof;
    form.submit();
    await pause(15000); // The visitor may have stopped the request.
    reset();
  };
  function reset() {
    button.ariaDisabled = null;
    button.textContent = label;
    proof &&= solveChallenge();
  }
  addEventListener("pageshow", (event) => event.persisted && reset());
}

/**
 * Keeps the text about the sign-in mail up to date.
 * @param {HTMLElement} status
 */
async function watchDelivery(status) {
  for (let wait = 500; ; wait = Math.min(1.5 * wait, 10000)) {
    await pause(wait);
    const response = await fetch(`/sign-in/delivery?id=${status.dataset.id}`).catch(() => undefined);
    if (response?.ok) status.textContent = await response.text();
    if (response?.status === 200 || response?.status === 404) return;
  }
}

/**
 * Reloads the page when the visitor returns to its tab, if the check says that the page is out of date.
 * @param {() => Promise<boolean>} isOutdated
 */
function reloadOnReturn(isOutdated) {
  document.addEventListener("visibilitychange", async () => {
    if (!document.hidden && (await isOutdated().catch(() => false))) location.replace(location.href);
  });
}

localiseTimes();
for (const form of document.forms) guardForm(form);

const kit = document.querySelector("doorbuster-sale");
if (kit) {
  Object.assign(kit, { words: JSON.parse(kit.getAttribute("data-words") ?? "{}") });
  document.querySelector("[data-returns]")?.setAttribute("href", `/sign-in?next=${location.pathname}`);
}

const delivery = document.getElementById("delivery");
if (delivery) {
  watchDelivery(delivery);
  // The visitor may have signed in with the mail's link in another tab.
  reloadOnReturn(async () => (await fetch(`/sign-in/delivery?id=${delivery.dataset.id}`)).status === 404);
}

// The kit keeps a buyer's token in memory. So the other tabs must reload when the buyer has signed out.
const signOuts = new BroadcastChannel("sign-out");
signOuts.onmessage = () => location.reload();
if (location.hash === "#signed-out") {
  history.replaceState(null, "", "/");
  signOuts.postMessage("");
}

if (document.querySelector("[data-rechecks]")) reloadOnReturn(async () => true);
if ("reloads" in document.body.dataset) pause(3000).then(() => location.reload());

// A buyer who goes back from Stripe's page must not be sent there again.
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const retrying = document.querySelector("form[data-retries]");
if (retrying instanceof HTMLFormElement && navigation?.type !== "back_forward") {
  pause(2000).then(() => retrying.requestSubmit());
}

export {};
