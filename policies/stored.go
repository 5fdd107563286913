package policies

import (
	"encoding/json"
	"fmt"
	"slices"
)

// stored is a Policy as a run keeps it.
type stored struct {
	Label  string   `json:"label"`
	Notes  []string `json:"notes,omitempty"`
	Recipe recipe   `json:"recipe"`
}

// MarshalJSON writes all that the policy was made from, its files' contents included.
// A policy that Taking made has no such form.
func (p *Policy) MarshalJSON() ([]byte, error) {
	if left := compare(p, p.recipe.resolve()); len(left) > 0 {
		return nil, fmt.Errorf("the policy %s cannot be stored: it took %s from another", p, left[0].Setting)
	}
	return json.Marshal(stored{p.label, p.notes, p.recipe})
}

// UnmarshalJSON restores a policy without reading its files.
func (p *Policy) UnmarshalJSON(data []byte) error {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return fmt.Errorf("stored policy: %w", err)
	}
	if s.Recipe.Release.IsZero() {
		return fmt.Errorf("stored policy %q names no release", s.Label)
	}
	for _, a := range s.Recipe.assignments() {
		if _, err := assign(a.Name, a.Value, a.File); err != nil {
			return fmt.Errorf("stored policy: %w", err)
		}
	}
	*p = *s.Recipe.resolve()
	p.label, p.notes = s.Label, s.Notes
	return p.check()
}

// assignments returns all that the recipe holds, its configuration's included.
func (r recipe) assignments() []assignment {
	all := slices.Clone(r.Settings)
	if r.Config != nil {
		all = append(all, r.Config.Settings...)
		for _, profile := range r.Config.Profiles {
			all = append(all, profile.Settings...)
		}
	}
	return all
}
