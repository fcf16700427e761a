package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// versionOf names a configuration by what config.Marshal wrote, so a version needs no storage.
func versionOf(yaml []byte) string {
	digest := sha256.Sum256(yaml)
	return hex.EncodeToString(digest[:8])
}

// GetConfig implements the RPC.
func (s *Service) GetConfig(ctx context.Context, request *heddlev1.GetConfigRequest) (*heddlev1.GetConfigResponse, error) {
	done, err := s.listTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	cfg, err := read(ctx, t, costLookup, func(c *core.Core) (*config.Config, error) { return c.Config(), nil })
	if err != nil {
		return nil, err
	}
	yaml := config.Marshal(cfg)
	return &heddlev1.GetConfigResponse{Yaml: string(yaml), Version: versionOf(yaml)}, nil
}

// ApplyConfig implements the RPC.
func (s *Service) ApplyConfig(ctx context.Context, request *heddlev1.ApplyConfigRequest) (*heddlev1.ApplyConfigResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Parse("yaml", []byte(request.GetYaml()))
	if err != nil {
		return nil, rpcerror.Invalid(err)
	}
	response := &heddlev1.ApplyConfigResponse{Version: versionOf(config.Marshal(cfg))}
	mayReplace := func(inForce *config.Config) error {
		expected := request.GetReplacesVersion()
		if expected == "" {
			return nil
		}
		// The repeat of a call that has succeeded finds its own version.
		if found := versionOf(config.Marshal(inForce)); found != expected && found != response.Version {
			return model.Refuse(model.ErrConflict, "the configuration in force has version %s, not %s: get it again and repeat your change", found, expected)
		}
		return nil
	}
	if request.GetDryRun() {
		forecast, err := s.forecast(ctx, t, func(rehearsal core.Rehearsal) (core.Forecast, error) {
			if err := mayReplace(rehearsal.Snapshot.Read().Config()); err != nil {
				return core.Forecast{}, err
			}
			return rehearsal.Configure(cfg)
		})
		if err != nil {
			return nil, err
		}
		response.Forecast = wire.Forecast(forecast)
		return response, nil
	}
	return write(ctx, t, costWhole, func(c *core.Core) (*heddlev1.ApplyConfigResponse, error) {
		if err := mayReplace(c.Config()); err != nil {
			return nil, err
		}
		return response, c.Configure(cfg)
	})
}
