package client

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
)

// SnapshotsName names the ConfigMap, in Argo CD's namespace, that holds the snapshots of deleted Applications.
// A run that cannot write it keeps them in the user's cache directory.
const SnapshotsName = "argoimage-saved-tags"

// snapshotLifetime lets an apply that stopped on a Friday be finished in the next week.
const snapshotLifetime = 7 * 24 * time.Hour

// ErrSavedLocally means that a snapshot is only in the cache directory, although the run may write the ConfigMap.
// That happens when the ConfigMap has reached Kubernetes' limit of 1 MiB.
var ErrSavedLocally = errors.New("the snapshot is saved only on this machine")

// savedSnapshots are the snapshots as a run has read them once, with its own changes since.
// An apply may replace a thousand Applications, and all of them share one ConfigMap.
type savedSnapshots struct {
	mu sync.Mutex
	// all is newest first. It is replaced and never changed, so that callers can keep it.
	all []application.Snapshot
	// read is set once all has what earlier runs have saved.
	read bool
	// expired holds the texts that the next write removes.
	expired map[string]bool
	// waiting collects the changes that are made while a write is under way.
	waiting *snapshotBatch

	writing sync.Mutex
}

// A snapshotBatch is the changes of one write.
type snapshotBatch struct {
	// texts holds each snapshot by its key, or "" to remove it.
	texts   map[string]string
	written bool
	err     error
}

// Snapshots returns the last snapshot that was saved of each Application, the newest first. Callers must not change it.
func (c *Client) Snapshots(ctx context.Context) ([]application.Snapshot, error) {
	saved := &c.snapshots
	saved.mu.Lock()
	defer saved.mu.Unlock()
	if saved.read {
		return saved.all, nil
	}
	texts, err := c.readSnapshots(ctx)
	all, expired := slices.Clone(saved.all), map[string]bool{}
	for _, text := range texts {
		var snapshot application.Snapshot
		if json.Unmarshal([]byte(text), &snapshot) == nil && time.Since(snapshot.SavedAt) < snapshotLifetime {
			all = append(all, snapshot)
		} else {
			expired[text] = true
		}
	}
	slices.SortFunc(all, func(a, b application.Snapshot) int { return b.SavedAt.Compare(a.SavedAt) })
	// A save that the cluster did not take, as after an interrupt, leaves a copy that a later save does not replace.
	seen := map[string]bool{}
	saved.all = slices.DeleteFunc(all, func(s application.Snapshot) bool {
		outdated := seen[s.ID]
		seen[s.ID] = true
		return outdated
	})
	saved.read, saved.expired = err == nil, expired
	return saved.all, err
}

// A SnapshotEdit saves some snapshots, each in place of any earlier one of its Application, and removes others by their ID.
type SnapshotEdit struct {
	Save   []application.Snapshot
	Remove []string
}

// EditSnapshots makes the edit that decide returns for the current Snapshots. No other edit comes between the two.
// Edits that are made at the same time share one write.
func (c *Client) EditSnapshots(ctx context.Context, decide func([]application.Snapshot) SnapshotEdit) error {
	saved := &c.snapshots
	batch := saved.stage(decide)
	if batch == nil {
		return nil
	}
	saved.writing.Lock()
	defer saved.writing.Unlock()
	if !batch.written {
		saved.mu.Lock()
		expired := saved.expired
		saved.waiting = nil
		saved.mu.Unlock()
		batch.written, batch.err = true, c.writeSnapshots(ctx, batch.texts, expired)
	}
	return batch.err
}

// stage makes an edit in memory, and returns the batch that will write it. That is nil if the edit is empty.
func (s *savedSnapshots) stage(decide func([]application.Snapshot) SnapshotEdit) *snapshotBatch {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit := decide(s.all)
	if len(edit.Save)+len(edit.Remove) == 0 {
		return nil
	}
	if s.waiting == nil {
		s.waiting = &snapshotBatch{texts: map[string]string{}}
	}
	all := make([]application.Snapshot, 0, len(edit.Save)+len(s.all))
	edited := map[string]bool{}
	for _, id := range edit.Remove {
		edited[id], s.waiting.texts[hashed(id)] = true, ""
	}
	for _, snapshot := range edit.Save {
		snapshot = snapshot.WithoutSecrets()
		snapshot.SavedAt, snapshot.Stays = time.Now(), false
		data, _ := json.Marshal(snapshot) // It holds nothing but JSON.
		edited[snapshot.ID], s.waiting.texts[hashed(snapshot.ID)] = true, string(data)
		all = append(all, snapshot)
	}
	for _, snapshot := range s.all {
		if !edited[snapshot.ID] {
			all = append(all, snapshot)
		}
	}
	s.all = all
	return s.waiting
}
