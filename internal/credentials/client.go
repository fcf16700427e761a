// Package credentials owns the files that prove who is who: a client's file,
// a scheduler's directory, and the making of a set of both. What an identity
// may do is left to the scheduler.
package credentials

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"google.golang.org/grpc"
	grpccredentials "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Env is the environment variable that names a client's file.
const Env = "HEDDLE_CREDENTIALS"

// Client is the file that a user, an operator or an agent holds. It has a
// token, or a certificate and its key. Certificates and keys are PEM text.
type Client struct {
	// CA signed the schedulers' certificate. Empty means the system's roots.
	CA string `json:"ca,omitempty"`
	// ServerName is expected in that certificate. Empty means the host dialed.
	ServerName  string `json:"serverName,omitempty"`
	Token       string `json:"token,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	Key         string `json:"key,omitempty"`
}

// ReadClient reads a client's file.
func ReadClient(path string) (*Client, error) {
	var client Client
	if err := readJSON(path, &client); err != nil {
		return nil, err
	}
	if client.Token == "" && client.Certificate == "" {
		return nil, fmt.Errorf("%s has neither a token nor a certificate", path)
	}
	return &client, nil
}

// DialOptions returns the options that make a gRPC connection use the client's
// file at path. With no path the connection is plain text.
func DialOptions(path string) ([]grpc.DialOption, error) {
	if path == "" {
		return []grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}, nil
	}
	client, err := ReadClient(path)
	if err != nil {
		return nil, fmt.Errorf("credentials: %w", err)
	}
	options, err := client.DialOptions()
	if err != nil {
		return nil, fmt.Errorf("credentials: %s: %w", path, err)
	}
	return options, nil
}

// DialOptions returns the options that make a gRPC connection use c.
func (c *Client) DialOptions() ([]grpc.DialOption, error) {
	config, err := c.TLS()
	if err != nil {
		return nil, err
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(grpccredentials.NewTLS(config))}
	if c.ServerName != "" {
		// Otherwise a resolver's name for an address would take precedence.
		options = append(options, grpc.WithAuthority(c.ServerName))
	}
	if c.Token != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer{"authorization": "Bearer " + c.Token}))
	}
	return options, nil
}

// TLS returns the client's side of a connection to a scheduler.
func (c *Client) TLS() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: c.ServerName}
	if c.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(c.CA)) {
			return nil, errors.New(`"ca" is not a PEM certificate`)
		}
	}
	if c.Certificate != "" {
		pair, err := tls.X509KeyPair([]byte(c.Certificate), []byte(c.Key))
		if err != nil {
			return nil, fmt.Errorf(`"certificate" and "key": %w`, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// bearer is the metadata that carries a token. gRPC sends it only over TLS.
type bearer map[string]string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return b, nil
}

func (bearer) RequireTransportSecurity() bool { return true }
