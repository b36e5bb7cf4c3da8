// Package e2e tests the hop binary from outside, as its users meet it. Each
// test runs servers of its own, on free loopback ports and temporary folders.
//
// The files named harness_* build, start and call the binary. Every other file
// is one topic, and the tests of a guarantee are named after it: TestG1….
//
// HOP_TEST_SEED replaces the seed of the random tests. HOP_TEST_CORPUS names a
// folder of public test data, without which the tests that read it are skipped.
package e2e
