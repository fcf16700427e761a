package agent

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/agent/runtime"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// inventory lays out all that the host holds at one instant, a chunk at a time.
type inventory struct {
	packer
	now    time.Duration
	chunks []*heddlev1.Inventory
	// chunk is the last of them.
	chunk    *heddlev1.Inventory
	running  map[kind]*heddlev1.Running
	warnings map[warned]*heddlev1.Preempt
}

type warned struct {
	kind
	runtime.Warning
}

func (s *session) sendInventory() error {
	for _, chunk := range s.takeStock() {
		if err := s.stream.Send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_Inventory{Inventory: chunk}}); err != nil {
			return err
		}
	}
	return nil
}

func (a *agent) takeStock() []*heddlev1.Inventory {
	a.mu.Lock()
	defer a.mu.Unlock()
	// Exits since the last stream are in the inventory, so their events are not needed.
	a.advance()
	inv := &inventory{packer: packer{numbers: a.numbers}, now: a.now}
	inv.startChunk()
	logged := map[uint64]bool{}
	for _, n := range a.Nodes {
		inv.addNode(n, a.Users)
		running, exited := a.host.Inventory(n.Name)
		for _, c := range append(running, exited...) {
			inv.add(c)
			if c.Program != nil {
				logged[c.App] = true
			}
		}
	}
	if a.logs != nil {
		inv.chunk.LoggedApplications = slices.AppendSeq(a.logs.LoggedApplications(a.cluster), maps.Keys(logged))
	}
	inv.chunk.End = true
	return inv.chunks
}

func (inv *inventory) startChunk() {
	inv.reset()
	inv.chunk, inv.running, inv.warnings = &heddlev1.Inventory{}, map[kind]*heddlev1.Running{}, map[warned]*heddlev1.Preempt{}
	inv.chunks = append(inv.chunks, inv.chunk)
}

func (inv *inventory) addNode(n Node, users []string) {
	if inv.full() {
		inv.startChunk()
	}
	spec := &heddlev1.NodeSpec{Name: n.Name, Resources: n.Resources.Values(), Labels: n.Labels, Pool: n.Pool, Host: n.Host, RunsProgramsFor: users}
	inv.chunk.Nodes = append(inv.chunk.Nodes, spec)
	inv.bytes += proto.Size(spec)
}

func (inv *inventory) add(c *runtime.Container) {
	if inv.full() {
		inv.startChunk()
	}
	k := kindOf(c)
	k.size = c.Resources.String()
	if c.Ended() {
		inv.chunk.Exits = inv.packExit(inv.chunk.Exits, c, k)
		exits := inv.exits[k]
		exits.AgeMillis = append(exits.AgeMillis, uint64((inv.now - c.Launched).Milliseconds()))
		exits.RanMillis = append(exits.RanMillis, uint64(max(c.Exited-c.Launched, 0).Milliseconds()))
		inv.bytes += containerBytes
		return
	}
	group := inv.running[k]
	if group == nil {
		origin := &heddlev1.Origin{Application: c.App, Request: c.Request, Resources: c.Resources.Values()}
		group = &heddlev1.Running{Containers: &heddlev1.Containers{Origin: origin}}
		inv.running[k] = group
		inv.chunk.Running = append(inv.chunk.Running, group)
		inv.bytes += proto.Size(group)
	}
	inv.pack(group.Containers, c)
	group.Containers.SetLastDevices(c.Devices)
	for name, numbers := range c.Devices {
		inv.bytes += len(name) + deviceBytes*(1+len(numbers))
	}
	group.AgeMillis = append(group.AgeMillis, uint64((inv.now - c.Launched).Milliseconds()))
	if c.Warning != nil {
		inv.addWarning(group, c, k)
	}
}

func (inv *inventory) addWarning(group *heddlev1.Running, c *runtime.Container, k kind) {
	key, w := warned{k, *c.Warning}, c.Warning
	preempt := inv.warnings[key]
	if preempt == nil {
		preempt = &heddlev1.Preempt{
			TimeLeft: durationpb.New(w.Deadline - inv.now), Plan: w.Plan, Reason: reasonOf(w),
			ForApplication: w.For, ForApplicationName: w.ForApp, ForQueue: w.ForQueue,
		}
		inv.warnings[key] = preempt
		group.Warnings = append(group.Warnings, preempt)
		inv.bytes += proto.Size(preempt)
	}
	preempt.Ids = append(preempt.Ids, c.ID)
	inv.bytes += containerBytes
}

// reasonOf reads back the word that warn kept. The scheduler requires a reason, so
// one from a later release, which has no word here, is echoed as the operator's.
func reasonOf(w *runtime.Warning) heddlev1.PreemptionReason {
	reason, err := heddlev1.ParseWord[heddlev1.PreemptionReason](w.Reason)
	if err != nil {
		return heddlev1.PreemptionReason_PREEMPTION_REASON_OPERATOR
	}
	return reason
}
