package audit

import "golang.org/x/sync/errgroup"

// parallelism is the CLI's own default.
const parallelism = 10

// InParallel calls do for several items at a time, and returns the results in the order of the items.
func InParallel[Item, Result any](items []Item, do func(Item) Result) []Result {
	results := make([]Result, len(items))
	var group errgroup.Group
	group.SetLimit(parallelism)
	for i, item := range items {
		group.Go(func() error {
			results[i] = do(item)
			return nil
		})
	}
	_ = group.Wait() // No call fails.
	return results
}
