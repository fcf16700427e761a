// Package programs tests the heddle binary with real programs, on Linux. The tests that change accounts need root.
package programs
