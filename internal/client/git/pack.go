package git

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

const (
	// maxFileBytes is the size from which a file is left out. A server that can filter does not even send it.
	maxFileBytes = 1 << 20
	// maxUnpackedBytes is the limit on the other files of one commit. A small pack may be huge unpacked.
	maxUnpackedBytes = 64 << 20
	// maxSkippedBytes is the limit on the large files of one commit, which cost time though they are not held.
	maxSkippedBytes = 1 << 30
	// objectOverhead is about what an object or an entry takes in memory beside its content.
	objectOverhead = 200
)

// A packObject is a commit, a tag, a tree or a blob, in git's own encoding.
type packObject struct {
	kind plumbing.ObjectType
	data []byte
}

// A pack holds the objects of one download. go-git's own parser is not used, since it holds large files too,
// and gives up on a delta whose base was left out.
type pack struct {
	byHash   map[plumbing.Hash]packObject
	byOffset map[int64]packObject
	// earlier returns an object of an earlier download, on which a thin pack may build.
	earlier func(plumbing.Hash) (packObject, bool)

	unpackedBytes, skippedBytes uint64
}

// A delta is an object that is given as its difference from another.
type delta struct {
	header *packfile.ObjectHeader
	data   []byte
}

// parsePack leaves out large files, and the objects that build on one that it does not have.
func parsePack(stream io.Reader, earlier func(plumbing.Hash) (packObject, bool)) (*pack, error) {
	p := &pack{byHash: map[plumbing.Hash]packObject{}, byOffset: map[int64]packObject{}, earlier: earlier}
	scanner := packfile.NewScanner(stream)
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	var deltas []delta
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return nil, err
		}
		if header.Type == plumbing.BlobObject && header.Length >= maxFileBytes {
			if p.skippedBytes += uint64(header.Length); p.skippedBytes > maxSkippedBytes {
				return nil, tooLarge("the large files of one commit are", maxSkippedBytes)
			}
			continue
		}
		if err := p.reserve(uint64(header.Length)); err != nil {
			return nil, err
		}
		data := make(fixedBuffer, 0, header.Length)
		if _, _, err := scanner.NextObject(&data); err != nil {
			return nil, err
		}
		if header.Type.IsDelta() {
			deltas = append(deltas, delta{header, data})
		} else {
			p.add(header.Offset, packObject{header.Type, data})
		}
	}
	return p, p.resolve(deltas)
}

func (p *pack) reserve(size uint64) error {
	p.unpackedBytes += min(size, maxUnpackedBytes) + objectOverhead
	if p.unpackedBytes > maxUnpackedBytes {
		return tooLarge("the files of one commit are", maxUnpackedBytes)
	}
	return nil
}

func (p *pack) add(offset int64, object packObject) {
	p.byOffset[offset] = object
	p.byHash[plumbing.ComputeHash(object.kind, object.data)] = object
}

// resolve adds the objects that the deltas stand for. It takes several rounds if a delta comes before its base.
func (p *pack) resolve(deltas []delta) error {
	var waiting []delta
	for _, delta := range deltas {
		base, found := p.base(delta.header)
		if !found {
			waiting = append(waiting, delta)
			continue
		}
		// A delta starts with the size of its base, and then that of its result.
		_, baseLength := binary.Uvarint(delta.data)
		size, _ := binary.Uvarint(delta.data[max(baseLength, 0):])
		if err := p.reserve(size); err != nil {
			return err
		}
		data, err := packfile.PatchDelta(base.data, delta.data)
		if err != nil {
			return err
		}
		p.add(delta.header.Offset, packObject{base.kind, data})
	}
	if len(waiting) == len(deltas) {
		return nil
	}
	return p.resolve(waiting)
}

func (p *pack) base(header *packfile.ObjectHeader) (packObject, bool) {
	if header.Type == plumbing.OFSDeltaObject {
		base, found := p.byOffset[header.OffsetReference]
		return base, found
	}
	if base, found := p.byHash[header.Reference]; found {
		return base, true
	}
	return p.earlier(header.Reference)
}

// decode has go-git read an object into one of its types. It fails if the object is missing, or of another type.
func (p *pack) decode(hash plumbing.Hash, into interface {
	Decode(plumbing.EncodedObject) error
}) error {
	object := p.byHash[hash]
	var encoded plumbing.MemoryObject
	encoded.SetType(object.kind)
	_, _ = encoded.Write(object.data) // Writing to memory does not fail.
	return into.Decode(&encoded)
}

// A fixedBuffer takes no more than its capacity.
type fixedBuffer []byte

func (b *fixedBuffer) Write(data []byte) (int, error) {
	if len(data) > cap(*b)-len(*b) {
		return 0, errors.New("an object is longer than its header says")
	}
	*b = append(*b, data...)
	return len(data), nil
}
