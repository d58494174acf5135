package plan

// PlannedBy is the command line that gives the same plan.
func (saved *Saved) PlannedBy() []string {
	line := []string{"dormer", "plan"}
	values := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				line = append(line, flag, value)
			}
		}
	}
	toggle := func(flag string, on bool) {
		if on {
			line = append(line, flag)
		}
	}
	if removal := saved.Remove; removal != nil {
		line = []string{"dormer", "remove", "--dry-run"}
		values("--host", removal.Hosts...)
		values("--pool", removal.Pools...)
		values("--delete-cluster", removal.Cluster)
		toggle("--all", removal.All)
		toggle("--restore", removal.Restore)
		toggle("--forget", removal.Forget)
		values("--eks-cluster", removal.EKSCluster)
		values("--region", removal.Region)
		values("--azure-cluster", removal.AzureCluster)
	}
	values("--until", saved.Options.Until)
	values("--namespace", saved.Options.Namespace)
	toggle("--no-verify", saved.Options.NoVerify)
	toggle("--restart-services", saved.Options.RestartServices)
	return line
}
