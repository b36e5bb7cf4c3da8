package mint

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
)

const (
	alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	radix    = uint64(len(alphabet))
	rounds   = 8
	// lanes is how many numbers are shuffled side by side, which lets the processor overlap their rounds.
	lanes = 32
)

// permutation shuffles the numbers below 62^length under a secret key. It is
// a Feistel network over the two halves of a number's base-62 digits, with AES
// as the round function. Each round adds to one half a value that depends only
// on the other, so it can be undone, and so no two numbers share a code.
//
// Stored counters rely on this mapping: it must never change. It is not safe
// for concurrent use.
type permutation struct {
	cipher    cipher.Block
	length    int
	high, low uint64 // how many values each half can take

	// Once primed, highs and lows hold the results for the numbers from first on.
	primed      bool
	first       uint64
	highs, lows [lanes]uint64
	blocks      [lanes][aes.BlockSize]byte
}

func newPermutation(key Key, length int) *permutation {
	c, err := aes.NewCipher(key[:])
	if err != nil {
		panic(err) // a Key has a valid size
	}
	p := &permutation{cipher: c, length: length, high: 1, low: 1}
	for range length / 2 {
		p.high *= radix
	}
	for range length - length/2 {
		p.low *= radix
	}
	return p
}

func (p *permutation) size() uint64 { return p.high * p.low }

// apply shuffles all the lanes that n is in, unless it has just done so.
func (p *permutation) apply(n uint64) uint64 {
	if first := n - n%lanes; !p.primed || first != p.first {
		p.first, p.primed = first, true
		for i := range uint64(lanes) {
			p.highs[i], p.lows[i] = (first+i)/p.low, (first+i)%p.low
		}
		for round := uint64(0); round < rounds; round += 2 {
			p.mix(round, &p.lows, &p.highs, p.high)
			p.mix(round+1, &p.highs, &p.lows, p.low)
		}
	}
	return p.highs[n%lanes]*p.low + p.lows[n%lanes]
}

// mix adds to each half a value that depends on its other half. That has 63
// bits, so the sum cannot overflow.
func (p *permutation) mix(round uint64, others, halves *[lanes]uint64, size uint64) {
	for i, other := range others {
		binary.LittleEndian.PutUint64(p.blocks[i][:], other)
		binary.LittleEndian.PutUint64(p.blocks[i][8:], round<<8|uint64(p.length))
	}
	for i := range p.blocks {
		p.cipher.Encrypt(p.blocks[i][:], p.blocks[i][:])
	}
	for i := range halves {
		halves[i] = (halves[i] + binary.LittleEndian.Uint64(p.blocks[i][:])>>1) % size
	}
}

// appendCode appends the code of number n to dst.
func (p *permutation) appendCode(dst []byte, n uint64) []byte {
	n = p.apply(n)
	for range p.length {
		dst = append(dst, alphabet[n%radix])
		n /= radix
	}
	return dst
}
