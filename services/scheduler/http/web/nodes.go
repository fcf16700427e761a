package web

import (
	"net/http"
	"strings"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

type nodesPage struct {
	*heddlev1.ListNodesResponse
	// Kinds are the resources that any node on the page has.
	Kinds, States []string
}

func (s *site) nodes(r *http.Request) (any, error) {
	states, err := stateFilter[heddlev1.NodeState](r)
	if err != nil {
		return nil, err
	}
	response, err := s.api.ListNodes(r.Context(), &heddlev1.ListNodesRequest{
		Pool: r.FormValue("pool"), Search: strings.TrimSpace(r.FormValue("search")), States: states,
		PageSize: pageSize, PageToken: r.FormValue("after"),
	})
	var capacities []map[string]string
	for _, n := range response.GetNodes() {
		capacities = append(capacities, n.Capacity)
	}
	return nodesPage{response, kinds(capacities...), heddlev1.Words[heddlev1.NodeState]()}, err
}

type nodePage struct {
	Node       *heddlev1.Node
	Devices    []device
	Containers *heddlev1.ListContainersResponse
}

func (s *site) node(r *http.Request) (any, error) {
	response, err := s.api.GetNode(r.Context(), &heddlev1.GetNodeRequest{Name: r.FormValue("name")})
	if err != nil {
		return nil, err
	}
	containers, err := s.api.ListContainers(r.Context(), &heddlev1.ListContainersRequest{
		Node: response.Node.Name, PageSize: pageSize, PageToken: r.FormValue("after"),
	})
	if err != nil {
		return nil, err
	}
	devices, err := s.devices(r.Context(), response.Node)
	return nodePage{response.Node, devices, containers}, err
}
