package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const (
	// pageSize is the largest that Amazon ECR accepts.
	pageSize = 1000
	// maxTagLength is that of the distribution spec. A longer tag cannot be pulled.
	maxTagLength = 128
)

var (
	errTooManyTags  = failure(ErrLimit, "it has more than %d tags, which is the limit. Delete old ones", MaxTags)
	errTooManyPages = failure(ErrLimit, "its list of tags has more than %d pages, which is the limit", maxPages)
	errListTooSlow  = failure(ErrLimit, "its list of tags did not end within %s, which is the limit", maxListDuration)
)

// Tags lists every tag once, in the registry's order.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	return r.tags.Get(ctx, struct{}{}, r.describe("the tags"), func() ([]string, error) {
		listCtx, cancel := context.WithTimeout(ctx, maxListDuration)
		defer cancel()
		tags, err := r.listTags(listCtx)
		if err != nil && listCtx.Err() != nil && ctx.Err() == nil {
			return nil, errListTooSlow
		}
		return tags, err
	})
}

func (r *Repository) listTags(ctx context.Context) ([]string, error) {
	var tags []string
	listed, requested := map[string]bool{}, map[string]bool{}
	sendsLinks := false
	firstQuery := fmt.Sprintf("n=%d", pageSize)

	// The list ends when a page names no query other than one that was requested already.
	for query := firstQuery; !requested[query]; {
		requested[query] = true
		if len(requested) > maxPages {
			return nil, errTooManyPages
		}
		page, err := r.readPage(ctx, query)
		if errors.Is(err, ErrUnexpectedAnswer) && !sendsLinks && strings.Contains(query, "last=") {
			// This registry takes only its own tokens for "last". Ask as the updater does, with no query.
			query = ""
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, tag := range page.Tags {
			if !listed[tag] && len(tag) <= maxTagLength {
				listed[tag] = true
				tags = append(tags, tag)
			}
		}
		switch {
		case len(tags) > MaxTags:
			return nil, errTooManyTags
		case page.nextQuery != "":
			query, sendsLinks = page.nextQuery, true
		case !sendsLinks && len(page.Tags) == pageSize:
			// The distribution spec lets a registry send a full page with no link to the next one.
			query = firstQuery + "&last=" + url.QueryEscape(page.Tags[pageSize-1])
		}
	}
	return tags, nil
}

type tagPage struct {
	Tags tagList
	// nextQuery is the query of the link to the next page, or "".
	nextQuery string
}

// A tagList stops decoding once it is past the limit.
type tagList []string

func (l *tagList) UnmarshalJSON(data []byte) (err error) {
	*l, err = decodeFirst[string](data, MaxTags+1)
	return err
}

// nextLink captures the query of the link to the next page. The rest is dropped, so that a list cannot lead elsewhere.
var nextLink = regexp.MustCompile(`<[^>?]*\?([^>]+)>[^<]*rel="?next`)

func (r *Repository) readPage(ctx context.Context, query string) (tagPage, error) {
	var page tagPage
	resp, err := r.request(ctx, http.MethodGet, "tags/list", query, &page)
	if errors.Is(err, errMalformed) {
		return tagPage{}, errors.New("its answer is not a list of tags")
	}
	if err != nil {
		return tagPage{}, err
	}
	links := strings.Join(resp.header.Values("Link"), ",")
	next := nextLink.FindStringSubmatch(links)
	switch {
	case len(page.Tags) > MaxTags:
		return tagPage{}, errTooManyTags
	case next != nil:
		page.nextQuery = next[1]
	case strings.Contains(links, "next"):
		return tagPage{}, errors.New("its list of tags goes on at a link that has no query")
	}
	return page, nil
}
