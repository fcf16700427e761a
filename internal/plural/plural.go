// Package plural writes counts for messages. It stands alone so that the core can use it.
package plural

import "github.com/dustin/go-humanize"

// Of writes a number with its noun: "1 node", "5,000 nodes".
func Of[N ~int | ~int32 | ~int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
