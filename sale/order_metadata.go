package sale

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Metadata contains the shop's own key-value strings for an order, a sale or an item. It is a compact JSON object with
// sorted keys, or "" if there is no metadata. Doorbuster stores and returns the object unchanged, and never interprets
// it.
type Metadata string

// CheckMetadata validates the metadata of a request. A nil value in the map means that the caller sent something other
// than a string for that key.
func CheckMetadata(texts map[string]*string) error {
	if len(texts) > MaxMetadataKeys {
		return Errorf(InvalidRequest, "metadata has %d keys; the maximum is %d", len(texts), MaxMetadataKeys)
	}
	size := 0
	for key, text := range texts {
		if text == nil {
			return Errorf(InvalidRequest, "metadata.%.100s must be a string", key)
		}
		size += len(key) + len(*text)
	}
	if size > MaxMetadataBytes {
		const detail = "metadata has %d bytes in its keys and values; the maximum is %d"
		return Errorf(InvalidRequest, detail, size, MaxMetadataBytes)
	}
	return nil
}

// MarshalJSON returns the stored JSON object, or {} if the metadata is empty.
func (m Metadata) MarshalJSON() ([]byte, error) {
	if m == "" {
		return []byte("{}"), nil
	}
	return []byte(m), nil
}

// UnmarshalJSON stores the JSON object in compact form.
func (m *Metadata) UnmarshalJSON(object []byte) error {
	var compact bytes.Buffer
	err := json.Compact(&compact, object)
	*m = Metadata(compact.String())
	return err
}

// Values decodes the metadata. The result is nil if the metadata is empty.
func (m Metadata) Values() (values map[string]string) {
	_ = json.Unmarshal([]byte(m), &values) // fails only for empty metadata
	return values
}

func (m Metadata) digest() string {
	sum := sha256.Sum256([]byte(m))
	return hex.EncodeToString(sum[:12])
}

// SetMetadata replaces an order's metadata. It works for orders in any status.
type SetMetadata struct {
	ID       OrderID
	By       Actor
	Metadata Metadata
}

func (c SetMetadata) needs(n *Needs) { n.Orders = append(n.Orders, c.ID) }

func (c SetMetadata) decide(w *WorkingSet) Result {
	o, ok := w.Orders[c.ID]
	if !ok {
		return Result{Err: ErrOrderNotFound}
	}
	if o.Metadata == c.Metadata {
		return Result{Order: o, Repeat: true}
	}
	if o.FirstMetadata == "" {
		o.FirstMetadata = o.Metadata.digest()
	}
	o.Metadata = c.Metadata
	o.MetadataSince = o.Version + 1
	return w.put(Change{Kind: OrderChanged, By: c.By, Note: "metadata", Order: o})
}
