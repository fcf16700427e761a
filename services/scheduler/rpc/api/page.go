package api

import (
	"cmp"
	"context"
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/services/scheduler/core"
)

// The sizes of a page.
const (
	DefaultPageSize = 500
	MaxPageSize     = 5000
	// maxPageBytes keeps a page under the 4 MiB that gRPC clients accept by default.
	maxPageBytes = 3 << 20
	// maxPageParts ends a page of large rows early, to bound its time on the writer.
	maxPageParts = 4 * MaxPageSize
)

var errPageToken = status.Error(codes.InvalidArgument, "page_token: is not the next_page_token of an earlier page of this list")

// A page token is the key of the last item that was returned, so items that come
// and go between pages never make another be skipped or repeated.
func pageToken(key string) string { return base64.RawURLEncoding.EncodeToString([]byte(key)) }

// pageKey returns the key in a token, read by parse, or the zero key for the first page.
func pageKey[Key any](token string, parse func(string) (Key, error)) (key Key, err error) {
	if token == "" {
		return key, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		key, err = parse(string(text))
	}
	if err != nil {
		return key, errPageToken
	}
	return key, nil
}

func asText(text string) (string, error) { return text, nil }

func matching[Row any](rows iter.Seq[Row], keep func(Row) bool) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		for row := range rows {
			if keep(row) && !yield(row) {
				return
			}
		}
	}
}

// take returns the first page of rows, and whether more follow.
func take[Row any](rows iter.Seq[Row], size int32) (page []Row, more bool) {
	limit := min(cmp.Or(int(size), DefaultPageSize), MaxPageSize)
	for row := range rows {
		if len(page) == limit {
			return page, true
		}
		page = append(page, row)
	}
	return page, false
}

// fit converts as many rows as fit in a message, and at least one.
func fit[Row any, Message proto.Message](rows []Row, convert func(Row) Message) []Message {
	messages := make([]Message, 0, len(rows))
	bytes := 0
	for _, row := range rows {
		message := convert(row)
		if bytes += proto.Size(message); bytes > maxPageBytes && len(messages) > 0 {
			break
		}
		messages = append(messages, message)
	}
	return messages
}

// listing says how the rows of one list become messages.
type listing[Row, Status any, Message proto.Message] struct {
	key func(Row) string
	// status adds the live figures, on the writer. It is not ok for a row that has gone since the snapshot.
	status func(*core.Core, Row) (Status, bool)
	// parts counts what a row has figures for, beside itself.
	parts   func(Status) int
	convert func(Status) Message
}

// page returns the first page of rows, which come from a snapshot, and the token of the next.
func (l listing[Row, Status, Message]) page(ctx context.Context, t *Term, rows iter.Seq[Row], size int32) ([]Message, string, error) {
	page, more := take(rows, size)
	var present []Row
	statuses, err := read(ctx, t, len(page), func(c *core.Core) ([]Status, error) {
		statuses := make([]Status, 0, len(page))
		parts := 0
		for i, row := range page {
			if parts > maxPageParts {
				page, more = page[:i], true
				break
			}
			if status, ok := l.status(c, row); ok {
				present, statuses, parts = append(present, row), append(statuses, status), parts+l.parts(status)
			}
		}
		return statuses, nil
	})
	if err != nil {
		return nil, "", err
	}
	messages := fit(statuses, l.convert)
	switch {
	case len(messages) < len(statuses):
		return messages, pageToken(l.key(present[len(messages)-1])), nil
	case more:
		return messages, pageToken(l.key(page[len(page)-1])), nil
	}
	return messages, "", nil
}

// is, among, mentions and within are the tests of a filter's fields. An empty field allows all.

func is(value, wanted string) bool { return wanted == "" || value == wanted }

func among[E comparable](value E, wanted []E) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

func mentions(text, lowerCaseSearch string) bool {
	return lowerCaseSearch == "" || strings.Contains(strings.ToLower(text), lowerCaseSearch)
}

// within reports whether a queue is the given one or below it.
func within(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, ancestor)
	return ok && (ancestor == "" || rest == "" || rest[0] == '.')
}
