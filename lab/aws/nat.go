package aws

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"dormer.dev/dormer/lab/awsquery"
)

const natPending, natAvailable, natFailed, natDeleting, natDeleted = "pending", "available", "failed", "deleting", "deleted"

// natGateway tracks a NAT gateway's lifecycle. In moto, a gateway is available at once and never releases its address.
type natGateway struct {
	state                            string
	since                            time.Time
	token, address, networkInterface string
	// failure is the error with which the gateway will fail, although the request to create it succeeded.
	failure *apiError
	// addressDetached is set once EC2 no longer associates the address with the deleted gateway's interface.
	addressDetached bool
}

func (c *Cloud) natWorks(id string) bool {
	return c.nats[id] != nil && c.nats[id].state == natAvailable
}

func (c *Cloud) createNAT(form url.Values) (*element, error) {
	if err := c.refresh(); err != nil {
		return nil, err
	}
	nat := &natGateway{state: natPending, since: time.Now(), token: form.Get("ClientToken"), address: form.Get("AllocationId")}
	for id, earlier := range c.nats {
		if nat.token != "" && earlier.token == nat.token {
			return c.createdNAT(id)
		}
	}
	snapshot := c.snapshot.Load()
	vpc := snapshot.subnets[form.Get("SubnetId")].vpc
	switch association, found := snapshot.addresses[nat.address]; {
	case !found:
		return nil, refuse("InvalidAllocationID.NotFound", "The allocation ID '%s' does not exist", nat.address)
	case association != "":
		nat.failure = refuse("Resource.AlreadyAssociated", "Elastic IP address [%s] is already associated", nat.address)
	case !snapshot.hasGateway(vpc):
		nat.failure = refuse("Gateway.NotAttached", "Network %s has no Internet gateway attached", vpc)
	}
	if nat.failure != nil {
		form = without(form, "AllocationId")
		nat.address = ""
	}
	answer, err := c.moto.call(ec2, form)
	if err != nil {
		return nil, err
	}
	id := answer.Get("natGateway/natGatewayId")
	c.nats[id] = nat
	nat.networkInterface = answer.Get("natGateway/natGatewayAddressSet/item/networkInterfaceId")
	return c.createdNAT(id)
}

func (c *Cloud) createdNAT(id string) (*element, error) {
	found, err := c.describeNATs(params("DescribeNatGateways", "NatGatewayId.1", id))
	if err != nil {
		return nil, err
	}
	return tree("CreateNatGatewayResponse", tree("natGateway", found.At("natGatewaySet/item").Children...)), nil
}

// describeNATs does the filtering, because moto ignores the filters that it does not know, tags among them.
func (c *Cloud) describeNATs(form url.Values) (*element, error) {
	for _, id := range awsquery.Values(form, "NatGatewayId") {
		if c.nats[id] == nil {
			return nil, refuse("NatGatewayNotFound", "NAT gateway %s was not found", id)
		}
	}
	answer, err := c.moto.call(ec2, without(form, "Filter."))
	set := answer.At("natGatewaySet")
	set.Children = slices.DeleteFunc(set.Children, func(e *element) bool {
		nat := c.nats[e.Get("natGatewayId")]
		e.At("state").Text, e.At("connectivityType").Text = nat.state, "public"
		if nat.state == natFailed {
			e.At("failureCode").Text = nat.failure.code
			e.At("failureMessage").Text = nat.failure.message
		}
		fields := map[string][]string{
			"nat-gateway-id": e.Texts("natGatewayId"), "vpc-id": e.Texts("vpcId"), "subnet-id": e.Texts("subnetId"),
			"state": {nat.state}, "tag-key": e.Texts("tagSet/item/key"),
		}
		for _, tag := range e.All("tagSet/item") {
			fields["tag:"+tag.Get("key")] = tag.Texts("value")
		}
		return slices.ContainsFunc(structures(form, "Filter"), func(filter url.Values) bool {
			field, known := fields[filter.Get("Name")]
			if !known && !strings.HasPrefix(filter.Get("Name"), "tag:") {
				err = refuse("InvalidParameter", "The filter '%s' is invalid", filter.Get("Name"))
			}
			return !slices.ContainsFunc(awsquery.Values(filter, "Value"), func(value string) bool { return slices.Contains(field, value) })
		})
	})
	return answer, err
}

func (c *Cloud) deleteNAT(id string) (*element, error) {
	switch nat := c.nats[id]; {
	case nat == nil || nat.state == natDeleted:
		return nil, refuse("NatGatewayNotFound", "The Nat Gateway %s was not found", id)
	case nat.state == natPending || nat.state == natAvailable:
		nat.state, nat.since = natDeleting, time.Now()
	}
	return record("DeleteNatGatewayResponse", "natGatewayId", id), nil
}

func (c *Cloud) reconcileNATs() (err error) {
	for id, nat := range c.nats {
		switch {
		case time.Since(nat.since) < transitionTime:
		case nat.state == natDeleting:
			nat.state = natDeleted
			err = errors.Join(err, c.releaseNAT(id, nat))
		case nat.state == natPending && nat.failure != nil:
			nat.state = natFailed
			err = errors.Join(err, c.releaseNAT(id, nat))
		case nat.state == natPending:
			nat.state = natAvailable
		}
	}
	return err
}

func (c *Cloud) releaseNAT(id string, nat *natGateway) error {
	s := &batch{call: c.moto.call}
	if association := c.snapshot.Load().addresses[nat.address]; association != "" {
		s.do(ec2, "DisassociateAddress", "AssociationId", association)
	}
	s.deleteInterfaces([]string{nat.networkInterface})
	s.do(ec2, "DeleteNatGateway", "NatGatewayId", id)
	return s.err
}

// checkStaleAddress refuses the first release of a deleted gateway's address, as EC2 can just after the gateway has gone.
func (c *Cloud) checkStaleAddress(id string) error {
	for _, nat := range c.nats {
		if nat.address == id && nat.state == natDeleted && !nat.addressDetached {
			nat.addressDetached = true
			return refuse("InvalidNetworkInterfaceID.NotFound", "The networkInterface ID '%s' does not exist", nat.networkInterface)
		}
	}
	return nil
}
