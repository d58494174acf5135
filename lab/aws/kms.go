package aws

import (
	"encoding/json"
	"errors"
	"slices"
)

// AddKey creates an enabled KMS key. The name can be an ID, an alias or an ARN.
func (c *Cloud) AddKey(name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.keys = append(c.keys, name)
}

func (c *Cloud) describeKey(r *request) (any, error) {
	if r.action != "DescribeKey" {
		return nil, errors.New("the lab has no kms:" + r.action)
	}
	var in struct{ KeyID string }
	if err := json.Unmarshal(r.body, &in); err != nil {
		return nil, err
	}
	if !slices.Contains(c.keys, in.KeyID) {
		return nil, refuse("NotFoundException", "Key '%s' does not exist", in.KeyID)
	}
	return object{"KeyMetadata": object{"KeyId": in.KeyID, "KeyState": "Enabled", "KeySpec": "SYMMETRIC_DEFAULT"}}, nil
}
