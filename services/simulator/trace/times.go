package trace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/duration"
)

// Why a job is skipped, in any format.
const (
	noArrival = "its arrival time is unknown"
	noRunTime = "its run time is unknown"
	notEnded  = "it had not ended"
	neverRan  = "it never started"
)

// The titles that exports give to the times, in their plain form. The first is ours.
var (
	submitNames   = strings.Fields("submit submittime submitted submissiontime timesubmit arrival arrivaltime")
	durationNames = strings.Fields("duration elapsedraw elapsed runtime durations durationsec durationseconds runtimesec elapsedsec elapsedtime")
	limitNames    = strings.Fields("timelimitsec timelimitseconds wallclockreq walltimereq requestedtime")
)

// times are the columns that say when a job arrived and how long it ran.
type times struct{ submit, start, end, duration, wait, limit column }

func findTimes(h *header) times {
	return times{
		submit:   h.find(submitNames[0], submitNames[1:]...),
		start:    h.find("start", "starttime", "started", "timestart"),
		end:      h.find("end", "endtime", "ended", "timeend", "finishtime"),
		duration: h.find(durationNames[0], durationNames[1:]...),
		wait:     h.find("wait", "waittime", "waitsec"),
		limit:    h.find("timeLimit", limitNames...),
	}
}

func (c times) require(h *header, advice string) {
	if !c.submit.exists() {
		h.lacks("submit", advice)
	}
	if !c.duration.exists() && (!c.start.exists() || !c.end.exists()) {
		h.lacks("duration", advice)
	}
}

// The days from 1900 to 2000 and to 2070.
const firstSerial, lastSerial = 36526 * time.Second, 62094 * time.Second

// refuseSerialDates notices a table whose dates a spreadsheet has saved as days since 1900, which would pass for seconds.
func (t *Trace) refuseSerialDates() error {
	fine := slices.IndexFunc(t.Jobs, func(j Job) bool { return j.At%time.Millisecond != 0 })
	if fine < 0 || slices.ContainsFunc(t.Jobs, func(j Job) bool { return j.At < firstSerial || j.At > lastSerial }) {
		return nil
	}
	return t.at(int(t.Jobs[fine].line)).Errorf("the time of submission, %v, looks like a spreadsheet's count of days; "+
		"save the dates as text, such as 2025-04-13 16:35:12, or count seconds from the first job", t.Jobs[fine].At.Seconds())
}

// read sets a job's times, or returns why it must be skipped.
func (c times) read(r *row, job *Job) (reason string) {
	start, end := r.stamp(c.start), r.stamp(c.end)
	job.At, job.Run, job.Waited = r.stamp(c.submit), r.span(c.duration, maxRun), r.span(c.wait, maxRun)
	// Exports write "no limit" as a very long one.
	if limit := r.span(c.limit, maxStamp); limit > 0 && limit <= maxRun {
		job.TimeLimit = limit
	}
	if job.Run == unknown && start != unknown && end >= start && end-start <= maxRun {
		job.Run = end - start
	}
	if job.Waited == unknown && c.start != c.submit && job.At != unknown && start >= job.At {
		job.Waited = start - job.At
	}
	switch {
	case job.At == unknown:
		return noArrival
	case c.start.exists() && start == unknown && job.Run <= 0:
		return neverRan
	case c.end.exists() && end == unknown && start != unknown:
		return notEnded
	case job.Run == unknown:
		return noRunTime
	}
	return ""
}

var thousands = regexp.MustCompile(`^[1-9][0-9]{0,2}\.[0-9]{3}$`)

var absent = strings.Fields("unknown none null na n/a nat - -1 unlimited infinite invalid partition_limit partition+")

// value returns a cell, or nothing if it is one of the words for a value that is not there.
func (r *row) value(c column) string {
	text := r.text(c)
	if r.european && thousands.MatchString(text) {
		r.failf("%s is %s, whose point may part the thousands or the decimals; write it without one, or with more or fewer than three decimals", c.title, text)
	}
	if text == "" || text[0] >= '0' && text[0] <= '9' || !slices.Contains(absent, strings.ToLower(text)) {
		return text
	}
	return ""
}

// epochMillis is the least number that is too large to be seconds since 1970, but not to be milliseconds.
const epochMillis = 1e11

var (
	yearFirst   = regexp.MustCompile(`^[0-9]{4}[-/][0-9]`)
	dateLayouts = []string{
		"2006-01-02T15:04:05", "2006-01-02 15:04:05", time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07",
		"2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 UTC", "2006-01-02T15:04", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2",
	}
)

// stamp reads an instant: a date, which is in UTC unless it says otherwise, or a time since some start.
func (r *row) stamp(c column) time.Duration {
	text := r.value(c)
	if !yearFirst.MatchString(text) {
		if millis, err := strconv.ParseFloat(text, 64); err == nil && millis >= epochMillis {
			return r.time(c.title, text, time.Millisecond, maxStamp)
		}
		return r.spanOr(c, maxStamp, "a number of seconds, or a date with the year first, such as 2025-04-13 16:35:12")
	}
	for _, layout := range dateLayouts {
		if at, err := time.Parse(layout, strings.ReplaceAll(text, "/", "-")); err == nil && at.Unix() >= 0 && at.Unix() < int64(maxStamp.Seconds()) {
			return time.Duration(at.UnixNano())
		}
	}
	r.failf("%s is %.40q, which is not a date from 1970 to 2069, such as 2025-04-13 16:35:12", c.title, text)
	return unknown
}

// clock is [days-]hours:minutes:seconds.
var clock = regexp.MustCompile(`^(?:([0-9]{1,5})(?:-| days?,? ))?([0-9]{1,6}):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$`)

// span reads a length of time.
func (r *row) span(c column, most time.Duration) time.Duration {
	return r.spanOr(c, most, "a number of seconds, or a time such as 1h30m or 1-02:30:00")
}

func (r *row) spanOr(c column, most time.Duration, form string) time.Duration {
	text := r.value(c)
	if text == "" {
		return unknown
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return r.time(c.title, text, time.Second, most)
	}
	var d time.Duration
	var err error
	if parts := clock.FindStringSubmatch(text); parts == nil {
		d, err = duration.Parse(text)
	} else {
		d, err = time.ParseDuration(parts[2] + "h" + parts[3] + "m" + parts[4] + "s")
		days, _ := strconv.Atoi(parts[1])
		d += time.Duration(min(days, int(maxStamp/(24*time.Hour))+1)) * 24 * time.Hour
	}
	if err != nil {
		r.failf("%s is %.40q, which is not %s", c.title, text, form)
	} else if d > most {
		r.failf("%s is %.40s, which is more than the limit of %.0f days", c.title, text, most.Hours()/24)
	}
	return d
}
