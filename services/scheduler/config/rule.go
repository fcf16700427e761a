package config

// Rule is one step of placement. It applies to an application that meets each
// of the conditions that it states, and does one of Queue, Reject and Default.
type Rule struct {
	// The conditions: the user, one of the user's groups, and the application's name.
	Users  []string `yaml:"users"`
	Groups []string `yaml:"groups"`
	Apps   []string `yaml:"apps"`

	// Queue is where to place it: a path in which any name may be a variable.
	Queue     string    `yaml:"queue"`
	Create    Creation  `yaml:"create"`
	Otherwise Otherwise `yaml:"otherwise"`
	Reject    bool      `yaml:"reject"`
	// Default changes what VarDefault stands for in the rules that follow.
	Default string `yaml:"default"`
}

// The variables of a rule's queue.
const (
	VarUser         = "$user"
	VarPrimaryGroup = "$primaryGroup"
	// VarSecondaryGroup is the first of the user's other groups that names an existing queue.
	VarSecondaryGroup = "$secondaryGroup"
	VarApp            = "$app"
	// VarRequested is the queue asked for. A rule with it does not apply to an
	// application that asks for none, or for just "default".
	VarRequested = "$requested"
	// VarDefault is DefaultQueue, unless a rule has changed it.
	VarDefault = "$default"
)

var variables = []string{VarUser, VarPrimaryGroup, VarSecondaryGroup, VarApp, VarRequested, VarDefault}

// Creation says which queues a rule may create from templates.
type Creation string

// The kinds of creation.
const (
	CreateAny  Creation = "any"
	CreateLeaf Creation = "leaf" // under a parent that exists
	CreateNone Creation = "none"
)

// Values lists the kinds of creation.
func (Creation) Values() []string {
	return []string{string(CreateAny), string(CreateLeaf), string(CreateNone)}
}

// Otherwise says what happens when a rule applies but its queue cannot be used.
type Otherwise string

// The outcomes.
const (
	OtherwiseNext    Otherwise = "next"
	OtherwiseDefault Otherwise = "default"
	OtherwiseReject  Otherwise = "reject"
)

// Values lists the outcomes.
func (Otherwise) Values() []string {
	return []string{string(OtherwiseNext), string(OtherwiseDefault), string(OtherwiseReject)}
}
