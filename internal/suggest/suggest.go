// Package suggest finds the known word that a mistyped one was meant to be.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// maxLength and maxWork keep a hint cheap whatever a caller sends. Work is
	// counted in cells of the edit-distance table.
	maxLength = 256
	maxWork   = 4 << 20
)

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

func fold(word string) string { return withoutSeparators.Replace(strings.ToLower(word)) }

func letters(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }

// Nearest returns the known word closest to word, if one is close enough to be
// what was meant. Case, dashes and underscores count for nothing, and ties go
// to the word that sorts first. In a very long list it may miss the closest.
func Nearest(word string, known []string) (string, bool) {
	if word == "" || len(word) > maxLength {
		return "", false
	}
	folded := fold(word)
	best, least := "", min(len(folded)/3, 3)
	if len(folded) >= 4 {
		least = max(least, 2)
	}
	work := 0
	for _, candidate := range known {
		if candidate == word || len(candidate) > maxLength {
			continue
		}
		other := fold(candidate)
		if max(len(other)-len(folded), len(folded)-len(other)) > least {
			continue
		}
		if work += len(folded) * len(other); work > maxWork {
			break
		}
		distance := levenshtein.ComputeDistance(folded, other)
		if distance == 2 && slices.Equal(letters(folded), letters(other)) {
			distance = 1 // two letters swapped are one slip
		}
		if distance < least || distance == least && (best == "" || candidate < best) {
			best, least = candidate, distance
		}
	}
	return best, best != ""
}

// Hint returns the end of an error message, "; did you mean root.ml?", or
// nothing if no known word is close.
func Hint(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return "; did you mean " + nearest + "?"
	}
	return ""
}
