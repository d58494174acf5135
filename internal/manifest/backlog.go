package manifest

import (
	"bytes"
	"compress/flate"
	"io"
)

// backlog keeps the items that must wait for the kind of their list, which kubectl writes last.
// They may be all the pods of a cluster, so they are compressed.
type backlog struct {
	chunks []chunk
	sizes  []int
	packed bytes.Buffer
	packer *flate.Writer
}

func (b *backlog) isEmpty() bool { return len(b.chunks) == 0 }

func (b *backlog) isFull() bool { return len(b.chunks) >= maxWaiting }

// add ignores errors, since the compression level is valid and a write to memory cannot fail.
func (b *backlog) add(c chunk) {
	if b.packer == nil {
		b.packer, _ = flate.NewWriter(&b.packed, flate.BestSpeed)
	}
	_, _ = b.packer.Write(c.text)
	b.sizes = append(b.sizes, len(c.text))
	c.text = nil
	b.chunks = append(b.chunks, c)
}

// release emits the waiting chunks as items of list.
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
