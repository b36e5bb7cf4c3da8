package screen

import (
	"strings"
	"testing"

	"hop/internal/link"
)

func TestHostsInTargetsOtherThanWebPages(t *testing.T) {
	t.Parallel()
	schemes, _ := link.NewSchemes([]string{"sip", "ssh"})
	for raw, want := range map[string]string{
		"MAILTO:x@A.Example.":                                                          "a.example",
		"mailto:x%40%61.example":                                                       "a.example",
		"mailto:x@BÜCHER。example":                                                      "xn--bcher-kva.example",
		"mailto:x@a.example,j.doe@b.example;y@intranet":                                "a.example b.example intranet",
		"mailto:J. Doe <x@a.example>, Ann <y@b.example>":                               "a.example b.example",
		"mailto:x@ a.example (room 12)":                                                "a.example",
		"mailto:x@(note)a.example":                                                     "note a.example",
		"mailto:x@[203.0.113.9],y@[IPv6:2001:DB8:0::1]":                                "203.0.113.9 [2001:db8::1]",
		"mailto:x@xn--0.a.example.:y":                                                  "xn--0.a.example",
		"mailto://x@a.example/,y@b.example":                                            "a.example a.example b.example",
		"mailto:?To=x@a.example&%63c=y@b.example&subject=Hi&BCC=z%40c.example":         "a.example b.example c.example",
		"mailto:j.doe@a.example?subject=x@b.example&body=y@c.example%26cc=z@d.example": "a.example",
		"mailto:?subject=Hi":                                                           "",
		"tel:+1.555.0100":                                                              "",
		"sms:x@a.example":                                                              "a.example",
		"sip:x@a.example:5060;transport=tcp":                                           "a.example",
		"ssh://x@Bücher.example:22/@y":                                                 "xn--bcher-kva.example",
		"ssh://0xcb.0.113.9":                                                           "203.0.113.9",
	} {
		target, err := schemes.ParseTarget(raw)
		hosts, _ := hostsIn(target.URL)
		if got := strings.Join(hosts, " "); got != want || err != nil {
			t.Errorf("%s has the hosts %q, want %q (%v)", raw, got, want, err)
		}
	}
}

func TestAFeedsHostsCoverAddressesAndItsPagesDoNot(t *testing.T) {
	t.Parallel()
	s := screenOf(t, &ledger{}, "evil.example\nhttps://shared.example/")
	for target, want := range map[string]link.Source{
		"mailto:x@good.example?cc=y@mail.evil.example": link.ByFeed, "mailto:x@shared.example": "", "mailto:evil.example@good.example": "",
	} {
		if got := s.Target(target).Source; got != want {
			t.Errorf("%s is blocked by %q, want %q", target, got, want)
		}
	}
}

func TestAddressesBeyondTheLimitCannotHideOne(t *testing.T) {
	t.Parallel()
	s := screenOf(t, &ledger{}, "")
	most := "mailto:" + strings.Repeat("x@a.example,", maxHosts)
	if err := s.Admit("url", most, false); err != nil {
		t.Errorf("%d addresses are refused: %v", maxHosts, err)
	}
	more := most + "?cc=x@b.example"
	if err, found := s.Admit("url", more, false), s.Forwarded(most, more); link.KindOf(err) != link.Invalid || found.Verdict != link.Block {
		t.Errorf("one more gives %v in a create, and %+v in a visit", err, found)
	}
}

func TestJudgingAWebTargetDoesNotAllocate(t *testing.T) {
	s := screenOf(t, &ledger{{Source: link.ByBlocklist, Subject: "blocked.example", Verdict: link.Block}}, "evil.example")
	route := &link.Route{Target: "https://www.example.com/@ann?cc=x@evil.example"}
	var found link.Finding
	if n := testing.AllocsPerRun(100, func() { found = s.Link(route) }); n != 0 || found.Verdict != "" {
		t.Errorf("%v allocations, and %+v", n, found)
	}
}
