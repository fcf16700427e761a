package etcd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// Each key of a cluster is below its prefix and one of these. The @ keeps them
// apart from the keys of a cluster whose prefix is longer, and from other programs'.
const (
	JournalSuffix  = "/@journal"
	ElectionSuffix = "/@leader"
)

var errNotOurs = errors.New("etcd's history is not Heddle's to compact")

// compact drops etcd's history before a revision. That cannot be done for one
// prefix, so it returns errNotOurs unless every key belongs to a Heddle cluster.
func (b *Backend) compact(ctx context.Context, revision int64) error {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	err := requireAlone(ctx, b.client)
	if err == nil {
		_, err = b.client.Compact(ctx, revision)
	}
	switch {
	case errors.Is(err, rpctypes.ErrPermissionDenied):
		return fmt.Errorf("%w: its role does not allow that", errNotOurs)
	case errors.Is(err, rpctypes.ErrCompacted):
		return nil
	}
	return err
}

// requireAlone reads one key of each cluster, and steps over the rest.
func requireAlone(ctx context.Context, client *clientv3.Client) error {
	for from := "\x00"; ; {
		next, err := client.Get(ctx, from, clientv3.WithFromKey(), clientv3.WithKeysOnly(), clientv3.WithLimit(1))
		if err != nil || len(next.Kvs) == 0 {
			return err
		}
		area, ours := areaOf(string(next.Kvs[0].Key))
		if !ours {
			return fmt.Errorf("%w: another program has keys there, such as %.100q", errNotOurs, next.Kvs[0].Key)
		}
		from = clientv3.GetPrefixRangeEnd(area)
	}
}

func areaOf(key string) (area string, ours bool) {
	for _, suffix := range []string{JournalSuffix + "/", ElectionSuffix + "/"} {
		if prefix, _, found := strings.Cut(key, suffix); found {
			return prefix + suffix, true
		}
	}
	return "", false
}
