package session

import (
	"context"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
)

// maxDataSourceCacheAge is the age of the oldest response that a data source accepts.
const maxDataSourceCacheAge = time.Minute

// BeginDataSourceRead returns the context in which a data source reads a subject, such as one Application.
//
// A data source should see what exists when it is read, but a plan of a thousand of them should list a repository once.
// A provider is not told whether it plans or applies, so responses are shared only while nothing suggests an apply:
// the run has written nothing, and has not read the same subject before.
func (s *Session) BeginDataSourceRead(ctx context.Context, subject string) context.Context {
	isFirstRead := s.FirstInRun("a data source has read " + subject)
	if !isFirstRead || s.Surveyor.Applying() {
		return cache.Fresh(ctx)
	}
	return cache.NotBefore(ctx, time.Now().Add(-maxDataSourceCacheAge))
}
