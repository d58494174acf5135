package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"dormer.dev/dormer/lab/crowd"
)

// census is what a benchmarked command must have read of the cluster. Its methods check an output against it.
type census crowd.Census

func (c census) compare(nodes, deployments, pods int) error {
	if nodes != c.Nodes || deployments != c.Deployments || pods != c.Pods {
		return fmt.Errorf("it read %d nodes, %d Deployments and %d pods, of %d, %d and %d",
			nodes, deployments, pods, c.Nodes, c.Deployments, c.Pods)
	}
	return nil
}

func (c census) inFindings(output []byte) error {
	var answer struct {
		Findings []struct {
			Rule   string
			Object struct{ Namespace, Name string }
		}
		Read struct{ Nodes, Workloads, Pods int }
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return err
	}
	var linuxPods []string
	for _, finding := range answer.Findings {
		if finding.Rule == "may-land-on-windows" {
			linuxPods = append(linuxPods, finding.Object.Namespace+"/"+finding.Object.Name)
		}
	}
	slices.Sort(linuxPods)
	if !slices.Equal(linuxPods, c.Unpinned) {
		return fmt.Errorf("it reports that %v can be scheduled on Windows, want %v", linuxPods, c.Unpinned)
	}
	return c.compare(answer.Read.Nodes, answer.Read.Workloads, answer.Read.Pods)
}

func (c census) inCounts(output []byte) error {
	var counts struct{ Nodes, Deployments, Pods int }
	if err := json.Unmarshal(output, &counts); err != nil {
		return err
	}
	return c.compare(counts.Nodes, counts.Deployments, counts.Pods)
}

// inDump counts lines, because parsing a dump takes about as long as creating it.
func (c census) inDump(output []byte) error {
	count := func(kind string) int {
		return bytes.Count(output, []byte(`"kind": "`+kind+`",`)) + bytes.Count(output, []byte("kind: "+kind+"\n"))
	}
	return c.compare(count("Node"), count("Deployment"), count("Pod"))
}
