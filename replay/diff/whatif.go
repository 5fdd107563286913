package diff

// A WhatIf is a what-if file. A run keeps its text, so that it can be explained elsewhere.
type WhatIf struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// whatIfOf returns the what-if's influence on a comparison, or nil if it has none.
func whatIfOf(*comparison) (influence, error) { return nil, nil }
