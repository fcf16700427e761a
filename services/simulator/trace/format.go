package trace

import (
	"errors"
	"regexp"
)

// Format is a kind of trace.
type Format string

// The formats.
const (
	SWF     Format = "Standard Workload Format"
	SLS     Format = "Hadoop SLS"
	OpenB   Format = "Alibaba openb"
	YARN    Format = "YARN applications"
	Sacct   Format = "Slurm sacct"
	JobList Format = "CSV of jobs"
)

var (
	jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*("[^"]*"\s*:|\})`)
	yarnReply = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"apps?"\s*:`)
	yarnApp   = regexp.MustCompile(`"(startedTime|vcoreSeconds)"\s*:`)
	slsKey    = regexp.MustCompile(`(?i)"(job\.[a-z.]+|num\.nodes)\s*"\s*:`)
	slsRack   = regexp.MustCompile(`"(node|num\.nodes)"\s*:`)
	// A log begins with a comment or a job, or has a job after rows of titles.
	swfStart = regexp.MustCompile(`\A\s*(;|[0-9]+[ \t])|(?m)^[ \t]*(-?[0-9.]+[ \t]+){17}-?[0-9]`)
)

// unread are the formats that are known only to be refused by their names.
var unread = []struct {
	mark   *regexp.Regexp
	reason string
}{
	{regexp.MustCompile(`"(jobID|mapTasks|computonsPerMapInputByte)"\s*:`), "this is a Rumen trace, which is not read; Hadoop's rumen2sls.sh converts it to SLS JSON, which is"},
	{regexp.MustCompile(`"(workloads|rand_seed|num_jobs)"\s*:`), "this is a description for SLS's synthetic load generator, which lists no jobs and is not read; write the load as a scenario"},
	{regexp.MustCompile(`"(meta|jobs)"\s*:\s*[\[{]`), "this looks like the output of sacct --json, which is not read; export text with " + sacctCommand},
	{regexp.MustCompile(`^\s*(<\?xml[^>]*>\s*)?<apps\b`), "this is YARN's list of applications as XML; ask for it again with the header Accept: application/json"},
}

var errNoFormat = errors.New("this is not a trace: expected YARN's JSON of applications, the output of sacct, a CSV with the columns submit, duration " +
	"and a resource, Standard Workload Format, SLS JSON or an openb CSV. If it has no header, or other names, give them with --columns")

// formatOf tells a file's format from its opening. A table also gets its layout.
func formatOf(opening string, columns Columns) (Format, layout, error) {
	isJSON := jsonStart.MatchString(opening)
	switch {
	case isJSON && (yarnReply.MatchString(opening) || yarnApp.MatchString(opening)):
		return YARN, layout{}, nil
	case isJSON && slsKey.MatchString(opening):
		return SLS, layout{}, nil
	}
	for _, format := range unread {
		if format.mark.MatchString(opening) && (isJSON || opening[0] == '<') {
			return "", layout{}, errors.New(format.reason)
		}
	}
	if isJSON {
		return SLS, layout{}, nil
	}
	switch l, found := findLayout(opening, columns); {
	case found && l.has("cpu_milli") && columns.isZero():
		return OpenB, l, nil
	case found && l.isSacct():
		return Sacct, l, nil
	case found && (!columns.isZero() || !l.isSWF() || !swfStart.MatchString(opening)):
		return JobList, l, nil
	case columns.isZero() && swfStart.MatchString(opening):
		return SWF, layout{}, nil
	}
	return "", layout{}, errNoFormat
}
