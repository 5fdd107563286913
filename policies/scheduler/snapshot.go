package scheduler

// Snapshot notes that a scheduling attempt began. A caller that skips some attempts calls it in
// their place, so that later ones see the image counts that they would have seen.
func (c *Cluster) Snapshot() { c.images.snapshot() }
