package state

import "github.com/heddle-sched/heddle/services/scheduler/model"

func (r *Request) starts() *model.Starts {
	if r.Unit.Master {
		return &r.Unit.App.MasterStarts
	}
	return &r.progress.Starts
}

// nextAttempt counts a start of a task that runs a program, or at most once. For a program it returns its number.
func (r *Request) nextAttempt(task int32) int32 {
	if !r.RunsProgram && !r.AtMostOnce {
		return 0
	}
	starts := r.starts()
	if r.Unit.Master {
		*starts = starts.Clone() // the row shares it
	}
	starts.Add(int(task))
	r.noteProgress()
	return starts.Of(int(task)) * int32(count(r.RunsProgram))
}

// LatestAttempt returns the number of an attempt that an earlier leader started, and may not have lived to record.
func (r *Request) LatestAttempt(task int32) int32 {
	if number := r.starts().Of(int(task)); number > 0 {
		return number * int32(count(r.RunsProgram))
	}
	return r.nextAttempt(task)
}
