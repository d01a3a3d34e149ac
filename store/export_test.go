package store

import (
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// These methods let the store's tests use the gate and the ledger directly, to simulate a process that crashes between
// two steps.

func (s *Store) Gate() *gate.Gate { return s.gate }

func (s *Store) WritableLedger() *ledger.Ledger { return s.ledger }
