package config

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/manifest"
)

const pemStart = "-----BEGIN "

// readAuthorities turns each entry, a file's name or PEM, into PEM, so that a saved plan needs no other file.
func (r *reader) readAuthorities(entries []string) {
	for i, entry := range entries {
		field, data, where := fmt.Sprintf("extraCAs[%d]", i), []byte(entry), "it"
		var err error
		if entry == "" {
			r.fail(field, "is empty; name a file with a certificate")
			continue
		} else if !strings.Contains(entry, pemStart) {
			where = entry
			if !filepath.IsAbs(entry) {
				entry = filepath.Join(r.dir, entry)
			}
			data, err = bounded.ReadFile(entry, maxFileSize)
			if err != nil {
				r.fail(field, err.Error())
				continue
			}
		}
		certificates, err := parseCertificates(data)
		if err != nil {
			r.fail(field, where+" "+err.Error())
		}
		entries[i] = ""
		for _, certificate := range certificates {
			entries[i] += string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
		}
	}
}

var lineEnd = regexp.MustCompile(`\s*[\r\n]\s*`)

// parseCertificates reads DER, which Windows exports unless told otherwise, and PEM.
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
		return nil, errors.New("holds a private key, which must not reach a plan or a node; name a file with the certificate alone")
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("holds a %s block that is no X.509 certificate: %w", block.Type, err)
		}
		certificates = append(certificates, certificate)
	}
	// The decoder passes over a block that it cannot read.
	switch begun := bytes.Count(text, []byte(pemStart)); {
	case begun == 0:
		return nil, errors.New("holds no certificate in PEM or DER; from Windows, export it as X.509 (.cer), not as .p7b or .pfx")
	case begun > len(certificates):
		return nil, errors.New("holds a certificate that is cut short or damaged; export it again")
	}
	return certificates, nil
}
