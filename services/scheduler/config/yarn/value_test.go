package yarn

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func TestFloatsAreJavas(t *testing.T) {
	for text, want := range map[string]float64{
		"-1.0f": -1, "0.5F": 0.5, "2d": 2, "1e1": 10, "+.5e-1D": 0.05, "3.": 3, "010": 10, "0x1.8p1f": 3, "Infinity": math.Inf(1), "-1e999": math.Inf(-1),
	} {
		got, ok := parseNumber(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", ".", "f", "1ff", "1L", "0x10", "0x_1p1", "1_0", "1,5", "inf", "infinity", "Infinityf", "NaN", "1 f"} {
		_, ok := parseNumber(text)
		assert.False(t, ok, text)
	}
}

func TestEveryCapacityNumberIsReadAsHadoopDoes(t *testing.T) {
	text := func(capacity, most, weight, whole string) (string, map[string]string) {
		return hadoopXML("~root.queues=a,p\n~root.p.queues=b\n~root.a.capacity=" + capacity + "\n~root.p.capacity=" + capacity +
				"\n~root.a.maximum-capacity=" + most + "\n~root.a.user-limit-factor=" + most + "\n~root.a.minimum-user-limit-percent=" + capacity +
				"\n~root.p.b.capacity=" + weight + "w\n~root.a.user-settings.u.weight=" + weight +
				"\n~max-parallel-apps=" + whole + "\n~maximum-applications=" + whole + "\n~root.a.maximum-allocation-mb=" + whole +
				"\n~root.a.maximum-application-lifetime=" + whole + "\n~root.a.default-application-priority=" + whole),
			withSite(monitorKey + "=TRUE\n" + preemptionPrefix + "max_wait_before_kill=" + whole + "\n" + maxPriorityKey + "=" + whole +
				"\nyarn.resource-types.vcores.maximum-allocation=-1\nyarn.scheduler.maximum-allocation-vcores=" + whole)
	}
	plain, site := text("50", "-1", "2", "256")
	want := mustLoad(t, plain, site)
	assert.Equal(t, int64(256_000), want.Config.Root.MaxContainer.Each[cpu].Value)
	java, site := text("5e1f", "-1.0f", "2d", "0x100")
	got := mustLoad(t, java, site)
	assert.Equal(t, want.Config, got.Config)
	assert.Equal(t, want.Notes, got.Notes)
}

func TestFairValuesGoStraightToJava(t *testing.T) {
	got := mustLoad(t, allocations(`<queueMaxAMShareDefault>0.5f</queueMaxAMShareDefault>
		<queue name="a"><maxAMShare>-1.0f</maxAMShare><weight>2d</weight></queue>
		<queue name="b"><allowPreemptionFrom>no</allowPreemptionFrom></queue>
		<queue name="c"><maxRunningApps>0x10</maxRunningApps><allowPreemptionFrom> TRUE </allowPreemptionFrom></queue>
		<queue name="d"><maxRunningApps>9999999999</maxRunningApps></queue>
		<queue name="e"><maxRunningApps>-1</maxRunningApps></queue>`), nil)
	assert.Equal(t, []float64{100, 2}, []float64{got.queue("root.a").MaxMasterPercent, got.queue("root.a").Weight})
	assert.Equal(t, new(false), got.queue("root.b").Preemptible)
	assert.Nil(t, got.queue("root.c").Preemptible)
	assert.Nil(t, got.queue("root.d").MaxRunningApps)
	assert.Equal(t, new(0), got.queue("root.e").MaxRunningApps)
	assert.Equal(t, "negative-limit", got.Traps[0].Name)
	assertNotes(t, map[int]string{
		1: "applied with a difference: fair share", 3: "applied with a difference: anything but true",
		4: "YARN would refuse: decimal", 5: "YARN would refuse: Java's int",
	}, got)

	for flag, want := range map[string]config.Creation{"": config.CreateAny, "True": config.CreateAny, "yes": config.CreateNone, "&#32;true": config.CreateNone} {
		got := mustLoad(t, allocations(`<queuePlacementPolicy><rule name="user" create="`+flag+`"/></queuePlacementPolicy>`), nil)
		assert.Equal(t, want, got.Config.Placement[0].Create, "%q", flag)
	}
}

func TestABadBooleanPropertyInherits(t *testing.T) {
	got := mustLoad(t, hadoopXML(oneQueue+"~root.disable_preemption=true\n~root.default.disable_preemption=yes"), nil)
	assert.Nil(t, got.queue("root.default").Preemptible)
}

func TestCapacityAmounts(t *testing.T) {
	got := mustLoad(t, hadoopXML(oneQueue+`~root.default.maximum-allocation=memory=4g,vcores=2,gpu=1
		~root.default.maximum-capacity=[memory=0,vcores=0]`), withSite("yarn.resource-types=yarn.io/gpu"))
	assert.Equal(t, map[string]config.Term{memory: {Value: 4 << 30}, cpu: {Value: 2000}, "gpu": {Value: 1000}}, got.queue("root.default").MaxContainer.Each)
	assert.Zero(t, got.queue("root.default").Max)
	assertNotes(t, map[int]string{4: "no effect in YARN either: counts as not set"}, got)
}
