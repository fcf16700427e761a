package election

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoEtcdURLLosesItsTLS(t *testing.T) {
	connect := func(urls, caFile string) error {
		client, err := EtcdOptions{Endpoints: strings.Split(urls, ","), CAFile: caFile}.connect()
		if err != nil {
			return err
		}
		return closeClient(client)
	}
	const a, b = "127.0.0.1:1", "127.0.0.1:2"
	for _, urls := range []string{"http://" + a + ",https://" + b, "https://" + a + ",http://" + b, a + ", HTTPS://" + b} {
		require.ErrorContains(t, connect(urls, ""), "with and without https://", urls)
	}
	require.ErrorContains(t, connect("HTTP://"+a, "ca.pem"), "would ignore the certificates")
	require.NoError(t, connect("http://"+a+","+b, ""))
	require.NoError(t, connect("https://"+a+",HTTPS://"+b, ""))
}
