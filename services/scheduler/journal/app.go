package journal

import (
	"reflect"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// storedSpec is what the backend has of one application's spec.
type storedSpec struct {
	// spec is nil if all of it must be written again. Rows are immutable, so the same pointer is the same spec.
	spec *model.AppSpec
	// requests is the most records of requests that there can be.
	requests int
}

type storedSpecs map[model.AppID]storedSpec

func findSpecs(records Records, apps []*model.App) storedSpecs {
	found := make(storedSpecs, len(apps))
	for _, app := range apps {
		// An open application of format 1 is laid out anew when it first changes.
		if n := ownRecords(app.Spec); n == 0 || records[requestKey(app.ID, 0)] != nil {
			found[app.ID] = storedSpec{app.Spec, n}
		}
	}
	return found
}

// ownRecords returns the number of requests that have records of their own.
func ownRecords(spec *model.AppSpec) int {
	if !spec.Open {
		return 0
	}
	return len(spec.Requests)
}

func (s storedSpecs) written(apps map[model.AppID]*model.App) {
	for id, app := range apps {
		if app == nil {
			delete(s, id)
		} else {
			s[id] = storedSpec{app.Spec, ownRecords(app.Spec)}
		}
	}
}

// failed follows a write that may or may not have taken effect.
func (s storedSpecs) failed(apps map[model.AppID]*model.App) {
	for id, app := range apps {
		requests := s[id].requests
		if app != nil {
			requests = max(requests, ownRecords(app.Spec))
		}
		s[id] = storedSpec{requests: requests}
	}
}

// encode adds the records that turn what is stored into app, which is nil if it has gone.
func (s storedSpec) encode(records Records, id model.AppID, app *model.App) {
	put := func(key string, value any) { records[key] = seal(key, value) }
	own := 0
	if app != nil {
		own = ownRecords(app.Spec)
	}
	for i := own; i < s.requests; i++ {
		records[requestKey(id, i)] = nil
	}
	if app == nil {
		records[appKey(prefixApp, id)], records[appKey(prefixSpec, id)] = nil, nil
		return
	}

	record := recordApp(app)
	for i := range own {
		record.Progress[i].Count = app.Spec.Requests[i].Count
	}
	put(appKey(prefixApp, id), record)
	if s.spec == app.Spec {
		return
	}
	// DeepEqual does not look inside the maps and slices that two versions of a spec share.
	if rest := withoutOwnRecords(app.Spec); s.spec == nil || !reflect.DeepEqual(rest, withoutOwnRecords(s.spec)) {
		put(appKey(prefixSpec, id), recordSpec(rest))
	}
	for i, request := range app.Spec.Requests[:own] {
		if s.spec == nil || i >= s.requests || !reflect.DeepEqual(uncounted(request), uncounted(s.spec.Requests[i])) {
			put(requestKey(id, i), recordRequest(uncounted(request)))
		}
	}
}

func withoutOwnRecords(spec *model.AppSpec) *model.AppSpec {
	if ownRecords(spec) == 0 {
		return spec
	}
	rest := *spec
	rest.Requests = nil
	return &rest
}

func uncounted(request model.Request) model.Request {
	request.Count = 0
	return request
}

func readApp(records Records, id model.AppID) (*model.App, error) {
	var spec specRecord
	if err := read(records, appKey(prefixSpec, id), &spec); err != nil {
		return nil, err
	}
	var app appRecord
	if err := read(records, appKey(prefixApp, id), &app); err != nil {
		return nil, err
	}
	if spec.Open && len(spec.Requests) == 0 {
		for i, progress := range app.Progress {
			var request requestRecord
			if err := read(records, requestKey(id, i), &request); err != nil {
				return nil, err
			}
			request.Count = progress.Count
			spec.Requests = append(spec.Requests, request)
		}
	}
	if len(app.Progress) != len(spec.Requests) {
		return nil, Damaged("application %s has progress for %d of its %d requests", id, len(app.Progress), len(spec.Requests))
	}
	return app.row(id, spec.row()), nil
}
