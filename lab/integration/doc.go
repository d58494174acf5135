// Package integration tests edits, undo, the ledger and the lock against one real etcd and API server.
//
// Its main tool is the sweep, which interrupts a run at each of its writes and then checks that the next run
// finishes the job, and that undoing it leaves nothing behind. No controller runs, so nothing depends on timing.
// The tests share the server, and so must not run in parallel.
package integration
