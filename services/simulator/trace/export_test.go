package trace

var Decode = decode
