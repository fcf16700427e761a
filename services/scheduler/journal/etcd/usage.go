package etcd

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	clientv3 "go.etcd.io/etcd/client/v3"
)

const (
	// defaultQuota is etcd's, without --quota-backend-bytes.
	defaultQuota    = 2 << 30
	maxMetricsBytes = 16 << 20
)

// usage is one member's, in bytes. The quota bounds its file, of which a compaction frees pages and only defragmenting gives any back.
type usage struct{ used, file, quota int64 }

// meter asks members how full they are.
type meter struct {
	client *clientv3.Client
	web    *http.Client
	scheme string
}

func newMeter(client *clientv3.Client, security *tls.Config) meter {
	m := meter{client, &http.Client{Transport: &http.Transport{TLSClientConfig: security.Clone()}}, "http://"}
	if security != nil {
		m.scheme = "https://"
	}
	return m
}

// read prefers the member's metrics to its status, which lacks the quota before
// etcd 3.6 and needs the root role from then on. But a member may serve no HTTP at this address.
func (m meter) read(ctx context.Context, endpoint string) (usage, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	found, noMetrics := m.fromMetrics(ctx, endpoint)
	if noMetrics == nil {
		return found, nil
	}
	status, err := m.client.Status(ctx, endpoint)
	if err != nil {
		return usage{}, errors.Join(noMetrics, err)
	}
	return usage{status.DbSizeInUse, status.DbSize, cmp.Or(status.DbSizeQuota, defaultQuota)}, nil
}

func (m meter) fromMetrics(ctx context.Context, endpoint string) (usage, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = m.scheme + endpoint
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(endpoint, "/")+"/metrics", nil)
	if err != nil {
		return usage{}, err
	}
	response, err := m.web.Do(request)
	if err != nil {
		return usage{}, err
	}
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(io.LimitReader(response.Body, maxMetricsBytes))
	gauge := func(name string) int64 {
		if metrics := families[name].GetMetric(); len(metrics) > 0 {
			return int64(metrics[0].GetGauge().GetValue())
		}
		return 0
	}
	found := usage{gauge("etcd_mvcc_db_total_size_in_use_in_bytes"), gauge("etcd_mvcc_db_total_size_in_bytes"), gauge("etcd_server_quota_backend_bytes")}
	if err != nil || found.file == 0 || found.quota == 0 {
		return usage{}, fmt.Errorf("%s (%s) does not give etcd's size", request.URL, response.Status)
	}
	return found, nil
}
