package inventory

import (
	"strings"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// Command returns the start of an AWS CLI command for the cluster's region.
func (c Cluster) Command(command string) string {
	return "aws " + command + " --region " + words.Shell(c.Region)
}

// EKSCommand returns the start of an `aws eks` command for the cluster.
func (c Cluster) EKSCommand(command string) string {
	return c.Command("eks "+command) + " --cluster-name " + words.Shell(c.Name)
}

// CreateEntryCommand returns the command that creates a Windows access entry.
func (c Cluster) CreateEntryCommand(principal string) string {
	return c.EKSCommand("create-access-entry") + " --principal-arn " + words.Shell(principal) + " --type " + WindowsEntryType
}

// RecreateEntryCommand returns the commands that replace an access entry with a Windows one.
func (c Cluster) RecreateEntryCommand(principal string) string {
	return c.EKSCommand("delete-access-entry") + " --principal-arn " + words.Shell(principal) + "\n" + c.CreateEntryCommand(principal)
}

// AttachCommands returns the commands that attach policies to a role.
func (c Cluster) AttachCommands(role string, policies []string) string {
	commands := lists.Map(policies, func(name string) string {
		return "aws iam attach-role-policy --role-name " + words.Shell(role) + " --policy-arn " + words.Shell(c.PolicyARN(name))
	})
	return strings.Join(commands, "\n")
}

// TerminateCommand returns the command that terminates instances.
func (c Cluster) TerminateCommand(ids ...string) string {
	return c.Command("ec2 terminate-instances") + " --instance-ids " + strings.Join(ids, " ")
}
