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
	block     [aes.BlockSize]byte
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

func (p *permutation) apply(n uint64) uint64 {
	high, low := n/p.low, n%p.low
	for round := uint64(0); round < rounds; round += 2 {
		high = (high + p.mix(round, low)) % p.high
		low = (low + p.mix(round+1, high)) % p.low
	}
	return high*p.low + low
}

// mix returns 63 bits, so that adding a half to it cannot overflow.
func (p *permutation) mix(round, half uint64) uint64 {
	binary.LittleEndian.PutUint64(p.block[:], half)
	binary.LittleEndian.PutUint64(p.block[8:], round<<8|uint64(p.length))
	p.cipher.Encrypt(p.block[:], p.block[:])
	return binary.LittleEndian.Uint64(p.block[:]) >> 1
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
