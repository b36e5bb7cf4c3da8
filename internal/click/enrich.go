package click

import (
	"crypto/aes"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"hop/internal/link"
	"hop/internal/pace"
	"hop/internal/visitor"
)

const (
	// maxAgents bounds the memory of parsed user agents.
	maxAgents = 1 << 14
	// maxUnknownNames is how many different unknown names a batch takes. A scan
	// brings far more, and none of them twice.
	maxUnknownNames = 1000
)

// enricher turns captures into the clicks of a draft. Here the address and the
// user agent are used for the last time.
type enricher struct {
	draft
	atlas visitor.Atlas
	salts *salts
	// agents is keyed by a hash of the header.
	agents map[uint64]*agent

	// What follows holds values, and so lasts only as long as the draft.
	generation   int
	links        map[link.ID]value
	places       map[visitor.Place][2]value
	unknownNames int

	scratch []byte
	block   [aes.BlockSize]byte
}

type agent struct {
	visitor.Agent
	generation              int
	device, browser, system value
}

func newEnricher(atlas visitor.Atlas, salts *salts, pacer *pace.Pacer) *enricher {
	return &enricher{
		draft: draft{sheets: newSheets(pacer)}, atlas: atlas, salts: salts, generation: 1,
		agents: map[uint64]*agent{}, links: map[link.ID]value{}, places: map[visitor.Place][2]value{},
	}
}

func (e *enricher) startDraft() {
	e.generation++
	e.unknownNames = 0
	clear(e.links)
	clear(e.places)
}

func (e *enricher) enrich(taken captures) {
	text := taken.text
	next := func(n uint16) (head []byte) {
		head, text = text[:n], text[n:]
		return head
	}
	for i := range taken.list {
		c := &taken.list[i]
		header, referrer, name := next(c.agent), next(c.referrer), next(c.name)
		hash := xxhash.Sum64(header)
		a := e.agent(hash, header)
		k := click{at: c.at, bot: c.automatic || a.Robot}
		switch {
		case c.route != nil:
			ref := RefOf(c.route)
			k.values[target] = e.link(ref)
			if !k.bot {
				e.describe(&k, c, a, referrer)
				k.visitor = e.visitor(c, hash)
				if len(name) > 0 {
					e.scratch = append(append(e.scratch[:0], byte(variant)), name...)
					k.values[variant] = e.byKey(e.scratch)
				}
				if c.scan {
					k.values[scan] = e.of(scan, "")
				}
			}
			e.add(ref.part(), k)
		case !k.bot:
			e.addUnknown(k, c.domain, name)
		}
		// Behind by this much, keeping every click matters more than latency.
		if taken.size() < bufferBytes/8 {
			e.pacer.Tick(i)
		}
	}
}

func (e *enricher) agent(hash uint64, header []byte) *agent {
	a, ok := e.agents[hash]
	if !ok {
		if len(e.agents) >= maxAgents {
			clear(e.agents)
		}
		a = &agent{Agent: visitor.ParseAgent(string(header))}
		e.agents[hash] = a
	}
	if a.generation != e.generation {
		a.generation, a.device, a.browser, a.system = e.generation, e.of(device, a.Device), e.of(browser, a.Browser), e.of(system, a.System)
	}
	return a
}

func (e *enricher) link(ref LinkRef) value {
	id, ok := e.links[ref.ID]
	if !ok {
		e.scratch = ref.appendKey(e.scratch[:0])
		id = e.byKey(e.scratch)
		e.links[ref.ID] = id
	}
	return id
}

func (e *enricher) describe(k *click, c *capture, a *agent, referrerHeader []byte) {
	var cdnCountry []byte
	if c.country[0] != 0 {
		cdnCountry = c.country[:]
	}
	place := e.atlas.Find(c.addr(), cdnCountry)
	ids, ok := e.places[place]
	if !ok {
		ids = [2]value{e.of(country, place.Country), e.of(city, "")}
		if place.City != "" {
			ids[1] = e.of(city, place.Country+"/"+place.City)
		}
		e.places[place] = ids
	}
	k.values[country], k.values[city] = ids[0], ids[1]
	k.values[device], k.values[browser], k.values[system] = a.device, a.browser, a.system
	e.scratch = visitor.AppendReferrerHost(append(e.scratch[:0], byte(referrer)), referrerHeader)
	k.values[referrer] = e.byKey(e.scratch)
}

// visitor hashes an address and a user agent under the day's salt. Once the
// salt is deleted, nobody can test an address against the hash.
func (e *enricher) visitor(c *capture, agentHash uint64) uint32 {
	salt := e.salts.at(c.at)
	salt.Encrypt(e.block[:], c.address[:])
	binary.LittleEndian.PutUint64(e.block[:], binary.LittleEndian.Uint64(e.block[:])^agentHash)
	salt.Encrypt(e.block[:], e.block[:])
	return binary.LittleEndian.Uint32(e.block[:])
}

// addUnknown names the target as a link with no id and no workspace.
func (e *enricher) addUnknown(k click, domain link.ID, name []byte) {
	e.scratch = append(LinkRef{Domain: domain}.appendKey(e.scratch[:0]), name...)
	if _, known := e.ids[string(e.scratch)]; !known {
		if e.unknownNames++; e.unknownNames > maxUnknownNames {
			return
		}
	}
	k.values[target] = e.byKey(e.scratch)
	e.add(unknownPart, k)
}
