package yarnapi

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// filters reads query parameters, and keeps an error if any is wrong. Like YARN,
// it ignores those that it does not know.
type filters struct {
	values url.Values
	err    error
}

func (f *filters) refuse(format string, args ...any) {
	f.err = status.Errorf(codes.InvalidArgument, format, args...)
}

// choice holds upper-case words. An empty one allows all.
type choice []string

func (c choice) allow(word string) bool { return len(c) == 0 || slices.Contains(c, word) }

func (c choice) allowAny(words []string) bool {
	return len(c) == 0 || slices.ContainsFunc(words, func(word string) bool { return c.allow(strings.ToUpper(word)) })
}

// words reads lists with commas, in any letter case. With no known words, any will do.
func (f *filters) words(key string, known []string) (chosen choice) {
	for word := range strings.SplitSeq(strings.ToUpper(strings.Join(f.values[key], ",")), ",") {
		if word = strings.TrimSpace(word); word == "" {
			continue
		}
		if !choice(known).allow(word) {
			f.refuse("%s: %q is not one of %s", key, word, strings.Join(known, ", "))
		}
		chosen = append(chosen, word)
	}
	return chosen
}

func (f *filters) number(key string, least, unset int64) int64 {
	text := f.values.Get(key)
	if text == "" {
		return unset
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least {
		f.refuse("%s: %q is not a whole number of %d or more", key, text, least)
	}
	return n
}

// span is a range of times, with both ends in it.
type span struct{ begin, end int64 }

func (s span) allow(at int64) bool { return s.begin <= at && at <= s.end }

func (f *filters) span(key string) span {
	s := span{f.number(key+"Begin", 0, 0), f.number(key+"End", 0, math.MaxInt64)}
	if f.err == nil && s.begin > s.end {
		f.refuse("%sEnd is before %sBegin", key, key)
	}
	return s
}

// inQueue reports whether a queue is, or is below, one that is named by its path,
// its path without "root.", or its last name.
func inQueue(path, wanted string) bool {
	if wanted == "" || strings.HasPrefix(path+".", wanted+".") || strings.HasPrefix(path+".", "root."+wanted+".") {
		return true
	}
	return slices.Contains(strings.Split(path, "."), wanted)
}
