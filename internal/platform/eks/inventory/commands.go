package inventory

import (
	"strings"

	"dormer.dev/dormer/internal/words"
)

// Command starts a command of the AWS CLI in the cluster's region.
func (c Cluster) Command(command string) string {
	return "aws " + command + " --region " + words.Shell(c.Region)
}

// EKSCommand starts one about the cluster.
func (c Cluster) EKSCommand(command string) string {
	return c.Command("eks "+command) + " --cluster-name " + words.Shell(c.Name)
}

func (c Cluster) CreateEntryCommand(principal string) string {
	return c.EKSCommand("create-access-entry") + " --principal-arn " + words.Shell(principal) + " --type " + WindowsEntryType
}

func (c Cluster) RecreateEntryCommand(principal string) string {
	return c.EKSCommand("delete-access-entry") + " --principal-arn " + words.Shell(principal) + "\n" + c.CreateEntryCommand(principal)
}

func (c Cluster) AttachCommands(role string, policies []string) string {
	var commands []string
	for _, name := range policies {
		commands = append(commands, "aws iam attach-role-policy --role-name "+words.Shell(role)+" --policy-arn "+words.Shell(c.PolicyARN(name)))
	}
	return strings.Join(commands, "\n")
}

func (c Cluster) TerminateCommand(ids ...string) string {
	return c.Command("ec2 terminate-instances") + " --instance-ids " + strings.Join(ids, " ")
}
