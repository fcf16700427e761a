package yarn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// The names that EMR and Ambari give to Hadoop's files.
const capacitySection = "capacity-scheduler"

var siteSections = []string{"yarn-site", "resource-types"}

// jsonValue is a JSON value that knows its key and its line.
type jsonValue struct {
	setting
	scalar bool
	items  []*jsonValue
}

// jsonParser reads a document whose syntax has been checked.
type jsonParser struct {
	*json.Decoder
	im   *importer
	text []byte
	// at is the position of text[counted].
	at      yamlfile.Position
	counted int64
}

func (p *jsonParser) value(key string, depth int) (*jsonValue, error) {
	token, err := p.Token()
	if err != nil {
		return nil, p.at.Errorf("not valid JSON: %w", err)
	}
	p.at.Line += bytes.Count(p.text[p.counted:p.InputOffset()], []byte("\n"))
	p.counted = p.InputOffset()
	if p.im.elements++; depth >= maxNesting || p.im.elements > maxElements {
		return nil, p.at.Errorf("the JSON is past the limit of %d values, or of %d levels", maxElements, maxNesting)
	}
	v := &jsonValue{setting: setting{im: p.im, name: key, at: p.at}}
	opening, nested := token.(json.Delim)
	if v.scalar = !nested; v.scalar {
		if token != nil {
			v.text = fmt.Sprint(token)
		}
		return v, nil
	}
	for p.More() {
		itemKey := ""
		if opening == '{' {
			name, _ := p.Token()
			itemKey, _ = name.(string)
		}
		item, err := p.value(itemKey, depth+1)
		if err != nil {
			return nil, err
		}
		v.items = append(v.items, item)
	}
	_, err = p.Token()
	return v, err
}

// addJSON takes the wanted files' properties from EMR's classifications, an Ambari blueprint or export, or a plain object.
func (e *element) addJSON(text []byte, wanted []string) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return yamlfile.Position{File: e.at.File, Line: lineOf(text, syntax)}.Errorf("not valid JSON: %w", syntax)
	}
	p := jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), im: e.im, text: text, at: e.at}
	p.UseNumber()
	document, err := p.value("", 0)
	if err != nil {
		return err
	}
	if err := e.addSections(document, "", wanted); err != nil {
		return err
	}
	if len(e.children) == 0 {
		return e.at.Errorf("the JSON has no properties of %s", strings.Join(wanted, " or "))
	}
	if slices.Contains(wanted, capacitySection) {
		return e.addStockQueue()
	}
	return nil
}

func lineOf(text []byte, syntax *json.SyntaxError) int {
	return 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
}

// addSections looks through v, which is within the named file's section if there is one.
func (e *element) addSections(v *jsonValue, section string, wanted []string) error {
	hasProperties := false
	for _, item := range v.items {
		switch strings.ToLower(item.name) {
		case "classification", "type":
			section = cmp.Or(section, item.text)
		case "properties":
			hasProperties = true
		}
	}
	if section != "" && !slices.Contains(wanted, section) {
		if section != capacitySection && !slices.Contains(siteSections, section) {
			v.name = section
			v.note(NoEffectHere, "it is not one of the scheduler's files")
		} else if slices.Contains(wanted, capacitySection) && e.im.sitePath != e.at.File {
			v.name = section
			v.note(NoEffectHere, "the file given with --yarn-site is read instead")
		}
		return nil
	}
	for _, item := range v.items {
		var err error
		switch key := strings.ToLower(item.name); {
		case item.scalar && key == capacitySection: // Ambari's editor keeps its lines in one value
			if item.text != "null" {
				err = e.addLines(item.text, item.at, 0)
			}
		case item.scalar:
			if strings.HasPrefix(key, "yarn.") || section != "" && !hasProperties && key != "classification" {
				err = e.addProperty(item.at, item.name, item.text)
			}
		case strings.HasPrefix(key, "yarn."):
			err = item.at.Errorf("%.300s: its value must be text, not a list or an object", item.name)
		case slices.Contains([]string{"", "cluster", "configurations", "items", "properties"}, key):
			err = e.addSections(item, section, wanted)
		case v.name == "" && section == "" && len(v.items) == 1 || key == capacitySection || slices.Contains(siteSections, key):
			err = e.addSections(item, key, wanted)
		case slices.Contains([]string{"host_groups", "instancegroups", "instancefleets"}, key):
			item.note(NoEffectHere, "only the configurations of the whole cluster are read")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addStockQueue supplies root.default, since such JSON holds only the changes to Hadoop's stock file.
func (e *element) addStockQueue() error {
	const queues, capacity = capacityPrefix + "root.queues", capacityPrefix + "root.default.capacity"
	written := map[string]string{}
	for _, property := range e.children {
		written[property.attribute("name").word()] = property.attribute("value").word()
	}
	if cmp.Or(written[queues], config.DefaultName) != config.DefaultName {
		return nil
	}
	for _, stock := range [][2]string{{queues, config.DefaultName}, {capacity, "100"}} {
		if name, value := stock[0], stock[1]; written[name] == "" {
			(&setting{im: e.im, name: name, at: e.at}).note(Assumed, "the JSON does not set it, so it is %s, as in Hadoop's stock file", value)
			if err := e.addProperty(e.at, name, value); err != nil {
				return err
			}
		}
	}
	return nil
}
