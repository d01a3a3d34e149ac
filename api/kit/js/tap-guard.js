// An impatient buyer taps a button several times. If the page changes between two taps, the next tap lands on whatever
// has appeared under the finger. This class ignores such taps.

const PAUSE_MS = 1200; // Taps belong to one series while the pauses between them are shorter than this.
const REACTION_MS = 500;
const FINGER_PIXELS = 48;

export class TapGuard {
  #lastTap = { x: 0, y: 0, at: -Infinity };
  #layout = "";
  #layoutChangedAt = -Infinity;
  #layoutAtLastAcceptedTap = "";

  /** @param {EventTarget} root */
  constructor(root) {
    root.addEventListener("click", (event) => this.#check(/** @type {MouseEvent} */ (event)), { capture: true });
  }

  /** @param {string} layout A text that changes whenever the buttons move. */
  noteLayout(layout) {
    if (layout !== this.#layout) this.#layoutChangedAt = performance.now();
    this.#layout = layout;
  }

  /** Whether the page has changed during a series of taps that may still go on. */
  get isGuarding() {
    return this.#layout !== this.#layoutAtLastAcceptedTap && performance.now() - this.#lastTap.at < PAUSE_MS;
  }

  /** @param {MouseEvent} event */
  #check(event) {
    if (event.detail === 0) return; // The click comes from the keyboard or from a script.
    const { clientX: x, clientY: y } = event;
    const at = performance.now();
    const isSameSpot = Math.hypot(x - this.#lastTap.x, y - this.#lastTap.y) < FINGER_PIXELS;
    if (isSameSpot && (this.isGuarding || at - this.#layoutChangedAt < REACTION_MS)) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      this.#layoutAtLastAcceptedTap = this.#layout;
    }
    this.#lastTap = { x, y, at };
  }
}
