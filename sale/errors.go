package sale

import (
	"errors"
	"fmt"
)

// Code is the stable name of a refusal.
type Code string

// The refusals that a caller may get, and the reasons that an order may fail.
const (
	InvalidRequest  Code = "invalid_request"
	KeyReused       Code = "idempotency_key_reused"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	SaleNotFound    Code = "sale_not_found"
	ItemNotFound    Code = "item_not_found"
	PoolNotFound    Code = "pool_not_found"
	OrderNotFound   Code = "order_not_found"
	DrawNotFound    Code = "draw_not_found"
	NotDrawn        Code = "not_drawn"
	PaymentNotFound Code = "payment_not_found"
	SoldOut         Code = "sold_out"
	LimitReached    Code = "limit_reached"
	PriceChanged    Code = "price_changed"
	SaleNotStarted  Code = "sale_not_started"
	SalePaused      Code = "sale_paused"
	SaleEnded       Code = "sale_ended"
	SaleExists      Code = "sale_exists"
	ItemExists      Code = "item_exists"
	PoolExists      Code = "pool_exists"
	ChangedSince    Code = "order_changed"
	WrongStatus     Code = "wrong_status"
	TooManyPayments Code = "too_many_payments"
	StockInUse      Code = "stock_in_use"
	BuyerInUse      Code = "buyer_in_use"
	CursorGone      Code = "cursor_gone"
	TooLarge        Code = "too_large"
	RateLimited     Code = "rate_limited"
	Busy            Code = "busy"
	Unavailable     Code = "unavailable"
	Internal        Code = "internal"
	Rejected        Code = "rejected"
)

// Error is a refusal, with a detail that is fit to show to the caller.
type Error struct {
	Code         Code
	Detail       string
	Availability Availability // for SoldOut
	SKU          string       // of the line that is refused
}

func (e *Error) Error() string { return e.Detail }

// ForSKU returns the refusal as that of one of an order's lines.
func (e *Error) ForSKU(sku string) *Error {
	withSKU := *e
	withSKU.SKU = sku
	withSKU.Detail = sku + ": " + e.Detail
	return &withSKU
}

// Refusals that need no particulars.
var (
	ErrSaleNotFound  = &Error{Code: SaleNotFound, Detail: "there is no such sale"}
	ErrItemNotFound  = &Error{Code: ItemNotFound, Detail: "the sale has no item with this sku"}
	ErrPoolNotFound  = &Error{Code: PoolNotFound, Detail: "the sale has no pool with this name"}
	ErrOrderNotFound = &Error{Code: OrderNotFound, Detail: "there is no such order"}
	ErrSaleEnded     = &Error{Code: SaleEnded, Detail: "the sale has ended"}
	ErrSaleClosed    = &Error{Code: SaleEnded, Detail: "the sale has closed, which is final"}
	ErrSalePaused    = &Error{Code: SalePaused, Detail: "the sale is paused"}
	ErrItemPaused    = &Error{Code: SalePaused, Detail: "this item is paused"}
	ErrPastSaleLimit = &Error{Code: LimitReached, Detail: pastLimit + "sale's limit_per_buyer"}
	ErrPastItemLimit = &Error{Code: LimitReached, Detail: pastLimit + "item's limit_per_buyer"}
	ErrKeyReused     = &Error{Code: KeyReused, Detail: "this Idempotency-Key was used with other content"}
	ErrRebuilding    = &Error{Code: Unavailable, Detail: "the sale is being reloaded; send the same request again"}
	ErrBusy          = &Error{Code: Busy, Detail: "too much work is waiting; send the same request again"}
)

const pastLimit = "the order would take the buyer past the "

// PriceMismatch refuses a line whose item has this price, and not the expected one.
func PriceMismatch(price int64) *Error {
	detail := fmt.Sprintf("price_minor is now %d, which is not expected_price_minor", price)
	return &Error{Code: PriceChanged, Detail: detail}
}

// Shortage refuses a line whose item has that availability.
func Shortage(a Availability) *Error {
	e := &Error{Code: SoldOut, Availability: a}
	switch a {
	case InStock:
		e.Detail = "fewer units are left than the quantity asked for"
	case Held:
		e.Detail = "none are left now, but unpaid orders may give some back"
	case Gone:
		e.Detail = "the item is sold out"
	}
	return e
}

// Errorf returns a refusal with a formatted detail.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of a refusal, and "" for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}
