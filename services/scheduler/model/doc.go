// Package model holds the plain values that the scheduler's parts exchange: rows,
// ids, events, orders, statuses, errors and limits. It has no behaviour of its
// own, and a value is never modified once it has been shared.
package model
