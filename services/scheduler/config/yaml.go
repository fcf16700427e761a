package config

import (
	"fmt"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// Parse reads Heddle's YAML, fills in the defaults and validates the result.
// The filename is only for messages. Errors are of type *yamlfile.Error.
func Parse(filename string, data []byte) (*Config, error) {
	if len(data) > MaxBytes {
		return nil, yamlfile.Position{File: filename}.Errorf("the configuration is larger than the limit of %d MiB", MaxBytes>>20)
	}
	node, err := yamlfile.Parse(filename, data)
	if err != nil {
		return nil, err
	}
	return Decode(node)
}

// ParseStored reads what Marshal wrote, in this release or an earlier one.
func ParseStored(data []byte) (*Config, error) {
	node, err := yamlfile.Parse("the stored configuration", data)
	if err != nil {
		return nil, err
	}
	return Decode(node.Stored())
}

// Decode is Parse for a value within a file. One left out gives the default configuration.
func Decode(node yamlfile.Node) (*Config, error) {
	var c Config
	if err := node.Decode(&c); err != nil {
		return nil, err
	}
	if !c.Root.IsParent() {
		c.Root.Queues = []*Queue{NewQueue(DefaultName)}
	}
	if err := c.validate(node); err != nil {
		return nil, err
	}
	return &c, nil
}

// Marshal writes a valid configuration as YAML that Parse reads back to an
// equal one. Settings that hold their defaults are left out.
func Marshal(c *Config) []byte {
	data, err := yamlfile.Marshal(c)
	if err != nil {
		// Only text that is not UTF-8 can fail, and validation admits none.
		panic(fmt.Sprintf("marshalling an invalid configuration: %v", err))
	}
	return data
}
