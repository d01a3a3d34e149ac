// The types of /kit/doorbuster.js. Amounts are in the currency's minor unit, and times are RFC 3339.

export interface Item {
  sku: string;
  name: string;
  price_minor: number;
  limit_per_buyer: number;
  paused: boolean;
  availability: "in_stock" | "held" | "sold_out";
  waiting: number;
  available?: number;
}

export interface Sale {
  slug: string;
  title: string;
  currency: string;
  currency_decimals: number;
  state: "scheduled" | "open" | "paused" | "ended" | "closed";
  starts_at: string;
  ends_at: string;
  limit_per_buyer: number;
  payment_window_seconds: number;
  max_lines: number;
  buyer_metadata: boolean;
  waiting_list: boolean;
  draw_at?: string;
  early_starts_at?: string;
  items: Item[];
}

export interface Order {
  id: string;
  sale: string;
  buyer: string;
  status: "queued" | "waiting" | "unpaid" | "confirmed" | "expired" | "cancelled" | "failed";
  reason?: string;
  version: number;
  quantity: number;
  lines: { sku: string; quantity: number; price_minor: number }[];
  total_minor: number;
  currency: string;
  payments: { reference: string; amount_minor: number; status: string }[];
  created_at: string;
  pay_by?: string;
  metadata?: Record<string, string>;
  lot?: string;
  chances?: number;
  place?: number;
  ahead?: number;
}

export interface NewOrder {
  lines: { sku: string; quantity?: number; expected_price_minor?: number }[];
  metadata?: Record<string, string>;
}

/** Returns the buyer's token, or nothing if nobody is signed in. It is called again when the token expires. */
export type TokenSource = () => string | undefined | Promise<string | undefined>;

export interface ClientOptions {
  /** The door's address. Unless given, the one that served this module. */
  door?: string;
  token?: string | TokenSource;
  /** Ends all requests and retries. */
  signal?: AbortSignal;
  /** Is told when the door stops answering, and when it answers again. */
  onTrouble?: (troubled: boolean) => void;
}

/** A definite no. */
export class Refusal extends Error {
  constructor(problem: { code: string; detail: string; availability?: string; sku?: string });
  code: string;
  availability: string | undefined;
  sku: string | undefined;
}

/** Each call is sent again, with growing and random pauses, until it has an answer or a {@link Refusal}. */
export class Client {
  /** Whose the token in hand is. */
  readonly buyer: string | undefined;
  constructor(options?: ClientOptions);
  /** The door's time in milliseconds, as far as its answers have shown it. It is never ahead. */
  now(): number;
  sale(slug: string): Promise<Sale>;
  /** The buyer's orders, oldest first. This also makes the CORS preflight that ordering needs. */
  orders(slug: string): Promise<Order[]>;
  /** Use one key for a purchase, however often you send it. */
  order(slug: string, order: NewOrder, key: string): Promise<Order>;
  /** Resolves when the order has changed, or after 20 s. */
  poll(order: Pick<Order, "id" | "version">): Promise<Order>;
  cancel(order: Pick<Order, "id">): Promise<Order>;
}

/** Every text that the element shows, by its name. A text may have the {placeholders} that the English one has. */
export const WORDS: Readonly<Record<string, string>>;

/** <doorbuster-sale sale="kicks" token-url="/token" checkout="/checkout?order={order}"> */
export class SaleElement extends HTMLElement {
  /** In place of the attributes token and token-url. */
  getToken: TokenSource | undefined;
  /** Those of {@link WORDS} that are to be replaced. */
  words: Record<string, string> | undefined;
  /** Goes with each order, in a sale with buyer_metadata. */
  metadata: Record<string, string> | undefined;
}

declare global {
  interface HTMLElementTagNameMap {
    "doorbuster-sale": SaleElement;
  }
  interface HTMLElementEventMap {
    /** Fires on the element whenever the buyer's order changes. */
    "doorbuster-order": CustomEvent<Order>;
  }
}
