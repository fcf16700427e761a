package config

import "slices"

// ACL names who has a right. "*" in either list is everybody.
type ACL struct {
	Users  []string `yaml:"users"`
	Groups []string `yaml:"groups"`
}

// Admits reports whether the ACL names the user or one of the groups. A nil ACL admits nobody.
func (a *ACL) Admits(user string, groups []string) bool {
	if a == nil {
		return false
	}
	if a.AdmitsEverybody() || slices.Contains(a.Users, user) {
		return true
	}
	return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(a.Groups, group) })
}

// AdmitsEverybody reports whether either list has "*".
func (a *ACL) AdmitsEverybody() bool {
	return a != nil && (slices.Contains(a.Users, "*") || slices.Contains(a.Groups, "*"))
}
