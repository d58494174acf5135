//go:build !full

package forecast

const defaultTrials = 15
