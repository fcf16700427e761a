package yarn

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

func TestPropertiesAreReadAsHadoopReadsThem(t *testing.T) {
	t.Setenv("HEDDLE_TEST_EMPTY", "")
	got := mustLoad(t, `<configuration>
		<property name="yarn.scheduler.capacity.root.queues" value="${first},${env.HEDDLE_TEST_EMPTY:-b}${env.HEDDLE_TEST_EMPTY-x}" final="true"/>
		<property><name>yarn.scheduler.capacity.root.queues</name><value>other</value></property>
		<property><name>
			first </name><value><![CDATA[a]]><!-- note --></value><description>text</description></property>
		<property name="yarn.scheduler.capacity.root.a.capacity" value=" 100 "/>
		<property><name>x</name><vaule>1</vaule></property>
	</configuration>`, nil)
	assert.Equal(t, percent(100), got.queue("root.a").Guarantee)
	assert.NotNil(t, got.queue("root.b"))
	assertNotes(t, map[int]string{3: "no effect in YARN either: final", 7: "no effect in YARN either"}, got)
}

func TestEncodings(t *testing.T) {
	const body = "\n<allocations>\n<queue name='é'/></allocations>"
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + body)
	require.NoError(t, err)
	latin1 := `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.Replace(body, "é", "\xe9", 1)
	for _, text := range []string{body, "\ufeff" + body, strings.ReplaceAll(body, "\n", "\r\n"), utf16, latin1} {
		assert.True(t, Recognizes([]byte(text)))
		assert.Equal(t, 3, mustLoad(t, text, nil).Locate("root.é", "weight").Line, "%q", text)
	}
	assert.False(t, Recognizes([]byte("queues: []")))
	assert.False(t, Recognizes([]byte("<<: {queues: []}")))
}

func include(href, inner string) string {
	return `<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="` + href + `">` + inner + `</xi:include>`
}

func TestIncludes(t *testing.T) {
	got := mustLoad(t, allocations(include("teams/all.xml", "")+include("absent.xml", `<xi:fallback><queue name="b"/></xi:fallback>`)), map[string]string{
		"teams/all.xml": allocations(include("a.xml", "")),
		"teams/a.xml":   "\n<queue name='a'/>",
	})
	assert.Equal(t, yamlfile.Position{File: filepath.Join("teams", "a.xml"), Line: 2}, got.Locate("root.a", ""))
	assert.NotNil(t, got.queue("root.b"))
	assert.NotNil(t, mustLoad(t, "<configuration>"+include("base.xml", "")+"</configuration>",
		map[string]string{"base.xml": hadoopXML(oneQueue)}).queue("root.default"))
}

func TestIncludesStayBesideTheNamedFiles(t *testing.T) {
	top := t.TempDir()
	outside, directory := filepath.Join(top, "outside.xml"), filepath.Join(top, "conf")
	require.NoError(t, os.WriteFile(outside, []byte("<queue name='a'/>"), 0o600))
	require.NoError(t, os.Mkdir(directory, 0o700))
	require.NoError(t, os.Symlink("../outside.xml", filepath.Join(directory, "link.xml")))
	require.NoError(t, os.WriteFile(filepath.Join(directory, "loop.xml"), []byte(allocations(include("loop.xml", ""))), 0o600))
	for href, want := range map[string]string{
		"../outside.xml":                "only files beside",
		outside:                         "only files beside",
		"file://" + outside:             "only files beside",
		"link.xml":                      "escapes",
		"https://example.invalid/a.xml": "only local files",
		".":                             "not a regular file",
		"absent.xml":                    "does not exist",
		"loop.xml":                      "include itself",
	} {
		_, err := Load(filepath.Join(directory, "s.xml"), []byte(allocations(include(href, ""))), "")
		assert.ErrorContains(t, err, want, href)
	}
}

func TestBadXMLIsLocated(t *testing.T) {
	var manyQueues string
	for i := range 100 {
		manyQueues += fmt.Sprintf("<queue name='q%d'/>", i)
	}
	repeated := allocations("<queueMaxAppsDefault>" + strings.Repeat("0", 1<<20) + "</queueMaxAppsDefault>" + manyQueues)
	for text, want := range map[string]string{
		"<allocations>\n<queue>\n</allocations>":                         "s.xml:3: not valid XML",
		"<allocations>\n<queue>":                                         "s.xml:2: not valid XML",
		"<allocations/>\n<queue name='a'/>":                              "s.xml:2: not valid XML: <queue> comes after",
		"<!DOCTYPE a [<!ENTITY e 'x'>]>\n<allocations>&e;</allocations>": "s.xml:2: not valid XML: invalid character entity",
		"<!-- nothing -->":                                               "no XML element",
		repeated:                                                         "limit of 64 MiB",
		"<html/>":                                                        "s.xml:1: the top element",
		strings.Repeat("<a>", 1000):                                      "200 levels",
		hadoopXML("yarn.acl.enable=true"):                                "--yarn-site",
	} {
		_, err := load(t, text, nil)
		assert.ErrorContains(t, err, want, "%.80s", text)
	}
}

// FuzzLoad checks that every file gets a located error, or a configuration that converts.
func FuzzLoad(f *testing.F) {
	f.Add(hadoopXML(`~root.queues=a,b
		~root.a.capacity=[memory=1Gi,vcores=2w]
		~root.a.accessible-node-labels.x.capacity=5
		~root.b.capacity=${v}
		v=1w
		~root.b.auto-queue-creation-v2.enabled=true
		~root.b.auto-queue-creation-v2.leaf-template.acl_submit_applications=u g
		~mapping-rule-format=json
		~mapping-rule-json={"rules":[{"type":"user","matches":"*","policy":"user"}]}`))
	f.Add(allocations(`<queue name="a" type="parent"><maxResources>5% memory, 6% cpu</maxResources><queue name="b"><weight>2</weight>
		<minResources>1 mb, 1 vcores</minResources></queue></queue><user name="u"><maxRunningApps>1</maxRunningApps></user>
		<queuePlacementPolicy><rule name="nestedUserQueue"><rule name="default" queue="a"/></rule><rule name="user"/></queuePlacementPolicy>`))
	f.Add(expand("~root.queues=a\n~root.a.acl_submit_applications = u g"))
	f.Add(expand(`[{"Classification": "capacity-scheduler", "Properties": {"~root.queues": "a", "~root.a.capacity": 100}}]`))
	path := filepath.Join(f.TempDir(), "s.xml")
	f.Fuzz(func(t *testing.T, text string) {
		imported, err := Load(path, []byte(text), "")
		if err != nil {
			require.ErrorAs(t, err, new(*yamlfile.Error))
			return
		}
		assertConverts(t, imported.Config)
	})
}
