// Package test checks schedlens against the outside world: audit logs of real control planes,
// each with the scheduler's own account of what it did.
package test
