package yarnapi

import (
	"net/http"
	"slices"
	"strings"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

type statistics struct {
	Items []statistic `json:"statItem" xml:"statItem"`
}

type statistic struct {
	State string `json:"state" xml:"state"`
	Type  string `json:"type" xml:"type"`
	Count int32  `json:"count" xml:"count"`
}

// statistics counts the applications that the scheduler still keeps, by state.
func (a *API) statistics(r *http.Request) (any, error) {
	const anyType = "*"
	query := filters{values: r.URL.Query()}
	states, types := query.words("states", appStates), slices.Compact(query.words("applicationTypes", nil))
	if len(types) > 1 {
		query.refuse("applicationTypes: as in YARN, only one can be given")
	}
	if query.err != nil {
		return nil, query.err
	}
	kind := append(types, anyType)[0]
	counts := map[string]int32{}
	for state, stage := range stages {
		response, err := a.Client.ListApplications(r.Context(), &heddlev1.ListApplicationsRequest{States: []heddlev1.ApplicationState{state}, PageSize: 1})
		if err != nil {
			return nil, err
		}
		if kind == anyType || kind == applicationType {
			counts[stage.state] += response.Total
		}
	}
	var all statistics
	for _, state := range appStates {
		if states.allow(state) {
			all.Items = append(all.Items, statistic{state, strings.ToLower(kind), counts[state]})
		}
	}
	return all, nil
}
