package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestProgressSaysWhenItsSumIsPartial(t *testing.T) {
	p := &progress{apps: []*heddlev1.Application{{}, {}}, heard: map[int]bool{}}
	p.set(0, &heddlev1.Application{Finished: 10})
	line, filled := p.sum()
	assert.Equal(t, "10 finished, 0 running, 0 waiting, in 1 of 2 applications", line)
	assert.Equal(t, progressWidth/2, filled)

	p.set(1, &heddlev1.Application{Running: 5, Pending: 25, WaitingFor: heddlev1.WaitCause_WAIT_CAUSE_QUEUE_MAX})
	line, filled = p.sum()
	assert.Equal(t, "10 finished, 5 running, 25 waiting (queue-max)", line)
	assert.Equal(t, progressWidth/4, filled)
}
