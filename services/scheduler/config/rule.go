package config

// Rule is one step of placement.
type Rule struct{}
