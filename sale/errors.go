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
	OrderNotFound   Code = "order_not_found"
	PaymentNotFound Code = "payment_not_found"
	SoldOut         Code = "sold_out"
	LimitReached    Code = "limit_reached"
	PriceChanged    Code = "price_changed"
	SaleNotStarted  Code = "sale_not_started"
	SalePaused      Code = "sale_paused"
	SaleEnded       Code = "sale_ended"
	SaleExists      Code = "sale_exists"
	ItemExists      Code = "item_exists"
	WrongStatus     Code = "wrong_status"
	TooManyPayments Code = "too_many_payments"
	StockInUse      Code = "stock_in_use"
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
}

func (e *Error) Error() string { return e.Detail }

// Refusals that need no particulars.
var (
	ErrSaleNotFound  = &Error{Code: SaleNotFound, Detail: "there is no such sale"}
	ErrItemNotFound  = &Error{Code: ItemNotFound, Detail: "the sale has no item with this sku"}
	ErrOrderNotFound = &Error{Code: OrderNotFound, Detail: "there is no such order"}
	ErrSaleEnded     = &Error{Code: SaleEnded, Detail: "the sale has ended"}
	ErrSaleClosed    = &Error{Code: SaleEnded, Detail: "the sale has closed, which is final"}
	ErrKeyReused     = &Error{Code: KeyReused, Detail: "this Idempotency-Key was used with other content"}
	ErrBusy          = &Error{Code: Busy, Detail: "too much work is waiting; send the same request again"}
)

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
