package manifest

import (
	"bytes"
	"regexp"
)

// EncryptedValue starts each value that SOPS has encrypted.
const EncryptedValue = "ENC[AES256_GCM,"

var ciphertext = regexp.MustCompile(regexp.QuoteMeta(EncryptedValue) + `[^\]]*\]`)

// IsEncrypted reports whether SOPS has encrypted any part of the object, if only the checksum that it adds to each document.
func (i Item) IsEncrypted() bool { return bytes.Contains(i.JSON, []byte(EncryptedValue)) }

// ShortenEncrypted cuts each encrypted value in a message down to ENC[...].
func ShortenEncrypted(text string) string { return ciphertext.ReplaceAllString(text, "ENC[...]") }
