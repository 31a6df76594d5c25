package store

import "context"

// ListAs is List for a caller that keeps only a little of each object. It never holds more than a page of them.
func ListAs[T any](ctx context.Context, s *Store, query Query, parse func(item []byte) (T, error)) ([]T, error) {
	var parsed []T
	err := s.list(ctx, query, func() { parsed = nil }, func(item []byte) error {
		value, err := parse(item)
		parsed = append(parsed, value)
		return err
	})
	return parsed, err
}
