package store

import (
	"doorbuster/store/gate"
	"doorbuster/store/ledger"
)

// The store's own tests act on its parts, to stand for a process that died between two steps.

func (s *Store) Gate() *gate.Gate { return s.gate }

func (s *Store) WritableLedger() *ledger.Ledger { return s.ledger }
