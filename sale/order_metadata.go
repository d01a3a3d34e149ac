package sale

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Metadata is the shop's own texts on an order: a JSON object on one line with its keys sorted, or "" for
// none. Nothing here looks into it, so it is stored and shown in that form.
type Metadata string

// CheckMetadata checks a caller's texts. One that is nil was not given as text.
func CheckMetadata(texts map[string]*string) error {
	if len(texts) > MaxMetadataKeys {
		return Errorf(InvalidRequest, "metadata has %d keys; the most is %d", len(texts), MaxMetadataKeys)
	}
	size := 0
	for key, text := range texts {
		if text == nil {
			return Errorf(InvalidRequest, "metadata.%.100s must be a string", key)
		}
		size += len(key) + len(*text)
	}
	if size > MaxMetadataBytes {
		const detail = "metadata has %d bytes in its keys and values; the most is %d"
		return Errorf(InvalidRequest, detail, size, MaxMetadataBytes)
	}
	return nil
}

// MarshalJSON writes the object.
func (m Metadata) MarshalJSON() ([]byte, error) {
	if m == "" {
		return []byte("{}"), nil
	}
	return []byte(m), nil
}

// UnmarshalJSON reads what [Metadata.MarshalJSON] wrote.
func (m *Metadata) UnmarshalJSON(object []byte) error {
	var compact bytes.Buffer
	err := json.Compact(&compact, object)
	*m = Metadata(compact.String())
	return err
}

func (m Metadata) digest() string {
	sum := sha256.Sum256([]byte(m))
	return hex.EncodeToString(sum[:12])
}

// SetMetadata replaces an order's metadata, in whatever status it is.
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
