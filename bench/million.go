package main

// million measures what happens in a sale that has 1,000,000 orders.
func million(s *stage) (figures, error) {
	const orders = 1_000_000
	if err := s.fill(hotSale(), orders); err != nil {
		return nil, err
	}
	return s.export(orders)
}
