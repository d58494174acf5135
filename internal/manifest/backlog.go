package manifest

import (
	"bytes"
	"compress/flate"
	"io"
)

// backlog holds the items that must wait for their list's kind, which comes
// last. They may be a whole cluster's pods, so they wait compressed.
type backlog struct {
	chunks []chunk
	sizes  []int
	packed bytes.Buffer
	packer *flate.Writer
}

func (b *backlog) isEmpty() bool { return len(b.chunks) == 0 }

func (b *backlog) isFull() bool { return len(b.chunks) >= mostWaiting }

// add ignores errors, since neither this level nor a write to memory can fail.
func (b *backlog) add(c chunk) {
	if b.packer == nil {
		b.packer, _ = flate.NewWriter(&b.packed, flate.BestSpeed)
	}
	_, _ = b.packer.Write(c.text)
	b.sizes, c.text = append(b.sizes, len(c.text)), nil
	b.chunks = append(b.chunks, c)
}

// release emits them all as items of list.
func (b *backlog) release(list header, emit func(chunk)) {
	if b.isEmpty() {
		return
	}
	_ = b.packer.Close()
	unpacked := flate.NewReader(&b.packed)
	for i, c := range b.chunks {
		c.text, c.list = make([]byte, b.sizes[i]), &list
		_, _ = io.ReadFull(unpacked, c.text)
		emit(c)
	}
	*b = backlog{}
}
