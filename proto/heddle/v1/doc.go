// Package heddlev1 is Heddle's gRPC API: the code generated from the protos
// beside it, and the few facts that both ends of a connection must agree on.
package heddlev1

//go:generate go -C ../../.. tool -modfile=tools/buf/go.mod buf generate
