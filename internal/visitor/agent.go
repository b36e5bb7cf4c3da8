package visitor

import (
	"slices"
	"strings"
)

// MaxAgent is how much of a User-Agent header is worth reading, in bytes.
const MaxAgent = 512

// Agent is what a User-Agent header tells. What it does not tell is empty.
type Agent struct {
	Robot bool
	// Device is desktop, mobile or tablet.
	Device, Browser, System string
}

// rule gives a name to the agents that hold one of its marks.
type rule struct {
	name  string
	marks []string
}

// Browsers claim to be their ancestors too, so the first rule that fits wins.
// Two short tables do what hop needs; a parser library's trie took the garbage
// collector 10 ms a cycle, which showed in the redirects' latency.
var (
	browsers = []rule{
		{"Instagram", []string{"instagram"}}, {"Facebook", []string{"fban/", "fbav/", "fb_iab"}},
		{"TikTok", []string{"musical_ly", "bytedancewebview"}}, {"Snapchat", []string{"snapchat"}},
		{"LinkedIn", []string{"linkedinapp"}}, {"WeChat", []string{"micromessenger"}}, {"Google", []string{" gsa/"}},
		{"Edge", []string{"edg/", "edge/", "edga/", "edgios/"}}, {"Opera", []string{"opr/", "opera", " opt/", "opios/"}},
		{"Samsung Internet", []string{"samsungbrowser"}}, {"Yandex", []string{"yabrowser"}}, {"Vivaldi", []string{"vivaldi"}},
		{"DuckDuckGo", []string{"duckduckgo", " ddg/"}}, {"Huawei Browser", []string{"huaweibrowser"}},
		{"UC Browser", []string{"ucbrowser"}}, {"Silk", []string{"silk/"}}, {"Firefox", []string{"firefox/", "fxios/"}},
		{"Internet Explorer", []string{"trident/"}}, {"Android WebView", []string{"; wv)"}},
		{"Chrome", []string{"chrome/", "crios/"}}, {"Safari", []string{"safari/"}}, {"iOS WebView", []string{"like mac os x"}},
	}
	systems = []rule{
		{"Windows", []string{"windows"}}, {"Android", []string{"android"}}, {"iOS", []string{"iphone", "ipad", "ipod"}},
		{"macOS", []string{"macintosh"}}, {"ChromeOS", []string{"cros "}}, {"HarmonyOS", []string{"harmony"}},
		{"BSD", []string{"bsd"}}, {"Linux", []string{"linux", "x11"}},
	}
)

// DeviceNames has every Device.
var DeviceNames = []string{"mobile", "tablet", "desktop"}

// SystemNames returns every System.
func SystemNames() (names []string) {
	for _, r := range systems {
		names = append(names, r.name)
	}
	return names
}

func nameBy(rules []rule, agent string) string {
	for _, r := range rules {
		if containsAny(agent, r.marks...) {
			return r.name
		}
	}
	return ""
}

// ParseAgent reads a User-Agent header.
func ParseAgent(header string) Agent {
	lower := strings.ToLower(header)
	if robot(lower) {
		return Agent{Robot: true}
	}
	a := Agent{Device: "desktop", Browser: nameBy(browsers, lower), System: nameBy(systems, lower)}
	switch {
	case containsAny(lower, "ipad", "kindle", "silk/", "(tablet;"), a.System == "Android" && !containsAny(lower, "mobi", "opera mini"):
		a.Device = "tablet"
	case containsAny(lower, "mobi", "iphone", "opera mini"):
		a.Device = "mobile"
	}
	return a
}

// robot goes by how robots differ from browsers, and not by their names: they
// do not claim a browser's engine, or they say what they do, or whom to ask.
func robot(agent string) bool {
	claimsBrowser := strings.HasPrefix(agent, "mozilla/") || strings.HasPrefix(agent, "opera/")
	if !claimsBrowser || !containsAny(agent, "applewebkit/", "gecko/", "trident/", "presto/") {
		return true
	}
	// Only Internet Explorer still calls itself compatible.
	if strings.Contains(agent, "compatible") && !strings.Contains(agent, "compatible; msie") {
		return true
	}
	// Cubot makes phones.
	return containsAny(strings.ReplaceAll(agent, "cubot", ""),
		"bot", "crawl", "spider", "scrape", "fetch", "scan", "check", "monitor", "preview", "inspect", "validat",
		"verif", "archiv", "synthetic", "headless", "phantomjs", "selenium", "playwright", "lighthouse", "-agent", "-user/",
		"http:", "https:", "www.", "@") || namesSite(agent)
}

// namesSite finds a host such as example.com, but not an app id such as com.example.app.
func namesSite(agent string) bool {
	for word := range strings.FieldsFuncSeq(agent, func(r rune) bool { return strings.ContainsRune(" ;,()/", r) }) {
		if dot := strings.LastIndexByte(word, '.'); dot > 0 && !strings.HasPrefix(word, "com.") &&
			slices.Contains([]string{".com", ".net", ".org", ".io"}, word[dot:]) {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
