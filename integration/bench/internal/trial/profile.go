package trial

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"time"
)

// ProfileEnv names the variable that tells the benchmarks' processes where to write CPU profiles.
const ProfileEnv = "BENCH_PROFILES"

// Profiled runs do, under the profiler if ProfileEnv is set. The file's name has name and the time of day.
func Profiled(name string, do func() error) error {
	dir := os.Getenv(ProfileEnv)
	if dir == "" {
		return do()
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%s-%s.prof", name, time.Now().Format("150405.000"))))
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = do()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
