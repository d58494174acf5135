package config

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/manifest"
)

const pemStart = "-----BEGIN "

// readExtraCAs replaces each entry, which is a file name or PEM, with PEM. A saved plan then needs no other file.
func (r *reader) readExtraCAs(entries []string) {
	for i, entry := range entries {
		field := Item("extraCAs", i)
		if entry == "" {
			r.fail(field, "is empty; name a file with a certificate")
			continue
		}
		data, source := []byte(entry), "the value"
		var err error
		if !strings.Contains(entry, pemStart) {
			source = entry
			data, err = bounded.ReadFile(resolvePath(r.dir, entry), maxFileSize)
			if err != nil {
				r.fail(field, err.Error())
				continue
			}
		}
		certificates, err := parseCertificates(data)
		if err != nil {
			r.fail(field, source+" "+err.Error())
		}
		entries[i] = ""
		for _, certificate := range certificates {
			entries[i] += string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
		}
	}
}

var lineEnd = regexp.MustCompile(`\s*[\r\n]\s*`)

// parseCertificates reads PEM and DER, which Windows exports by default. Its errors continue a sentence that names the file.
func parseCertificates(data []byte) ([]*x509.Certificate, error) {
	certificates, err := x509.ParseCertificates(data)
	if err == nil && len(certificates) > 0 {
		return certificates, nil
	}
	text, err := manifest.Text(data)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	text = lineEnd.ReplaceAll(bytes.TrimSpace(text), []byte("\n"))
	if bytes.Contains(text, []byte("PRIVATE KEY-----")) {
		return nil, errors.New("contains a private key, which must not be copied to a plan or a node; use a file with only the certificate")
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("contains a %s block that is not an X.509 certificate: %w", block.Type, err)
		}
		certificates = append(certificates, certificate)
	}
	// pem.Decode skips a block that it cannot read.
	blocks := bytes.Count(text, []byte(pemStart))
	switch {
	case blocks == 0:
		return nil, errors.New("contains no certificate in PEM or DER format; on Windows, export it as X.509 (.cer), not as .p7b or .pfx")
	case blocks > len(certificates):
		return nil, errors.New("contains a certificate that is truncated or damaged; export it again")
	}
	return certificates, nil
}
