package visitor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// corpus returns the path of a file of public test data, or skips the test.
func corpus(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("HOP_TEST_CORPUS")
	if dir == "" {
		t.Skip("HOP_TEST_CORPUS is not set")
	}
	return filepath.Join(dir, name)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(data, &value))
	return value
}

func TestCrawlersAreRobots(t *testing.T) {
	t.Parallel()
	var all, robots int
	for _, crawler := range readJSON[[]struct{ Instances []string }](t, corpus(t, "crawlers/crawler-user-agents.json")) {
		for _, header := range crawler.Instances {
			if all++; ParseAgent(header[:min(len(header), MaxAgent)]).Robot {
				robots++
			}
		}
	}
	t.Logf("%d of %d count as robots: %.1f%%", robots, all, 100*float64(robots)/float64(all))
	if all < 2000 || robots*100 < all*95 {
		t.Error("that is too few")
	}
}

const (
	webKit  = " AppleWebKit/537.36 (KHTML, like Gecko) "
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)" + webKit + "Chrome/131.0.0.0 Safari/537.36"
	mac     = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko)"
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_6_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	iPad    = "Mozilla/5.0 (iPad; CPU OS 17_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
	android = "Mozilla/5.0 (Linux; Android 10; K)" + webKit
	webView = "Mozilla/5.0 (Linux; Android 14; SM-S918B Build/UP1A.231005.007; wv)" + webKit + "Version/4.0 Chrome/131.0.6778.39 Mobile Safari/537.36"
)

func TestBrowsersArePeople(t *testing.T) {
	t.Parallel()
	for _, c := range [][4]string{
		{"desktop", "Chrome", "Windows", windows},
		{"desktop", "Edge", "Windows", windows + " Edg/131.0.2903.70"},
		{"desktop", "Opera", "Windows", windows + " OPR/115.0.0.0"},
		{"desktop", "Yandex", "Windows", windows + " YaBrowser/24.10.0.0"},
		{"desktop", "Internet Explorer", "Windows", "Mozilla/5.0 (Windows NT 10.0; Trident/7.0; Tablet PC 2.0; rv:11.0) like Gecko"},
		{"desktop", "Internet Explorer", "Windows", "Mozilla/5.0 (compatible; MSIE 10.0; Windows NT 6.2; Trident/6.0)"},
		{"desktop", "Safari", "macOS", mac + " Version/18.1 Safari/605.1.15"},
		{"desktop", "Firefox", "Linux", "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"},
		{"desktop", "Firefox", "BSD", "Mozilla/5.0 (X11; FreeBSD amd64; rv:128.0) Gecko/20100101 Firefox/128.0"},
		{"desktop", "Chrome", "ChromeOS", "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0)" + webKit + "Chrome/131.0.0.0 Safari/537.36"},
		{"mobile", "Safari", "iOS", iPhone + "Version/17.6 Mobile/15E148 Safari/604.1"},
		{"mobile", "Chrome", "iOS", iPhone + "CriOS/131.0.6778.73 Mobile/15E148 Safari/604.1"},
		{"mobile", "Firefox", "iOS", iPhone + "FxiOS/133.0 Mobile/15E148 Safari/605.1.15"},
		{"mobile", "DuckDuckGo", "iOS", iPhone + "Version/17.6 Mobile/15E148 Safari/604.1 Ddg/17.6"},
		{"mobile", "Chrome", "Android", android + "Chrome/131.0.0.0 Mobile Safari/537.36"},
		{"mobile", "Samsung Internet", "Android", android + "SamsungBrowser/27.0 Chrome/125.0.0.0 Mobile Safari/537.36"},
		{"mobile", "Firefox", "Android", "Mozilla/5.0 (Android 14; Mobile; rv:133.0) Gecko/133.0 Firefox/133.0"},
		{"mobile", "Chrome", "Android", "Mozilla/5.0 (Linux; Android 10; CUBOT_X30)" + webKit + "Chrome/96.0.4664.45 Mobile Safari/537.36"},
		{"mobile", "Opera", "Android", "Opera/9.80 (Android; Opera Mini/36.2.2254/119.132; U; id) Presto/2.12.423 Version/12.16"},
		{"mobile", "Huawei Browser", "HarmonyOS", "Mozilla/5.0 (Phone; OpenHarmony 5.0)" + webKit + "Chrome/114.0.0.0 Safari/537.36 ArkWeb/4.1.6.1 Mobile HuaweiBrowser/5.0.4.300"},
		{"tablet", "Huawei Browser", "HarmonyOS", "Mozilla/5.0 (Tablet; OpenHarmony 5.0)" + webKit + "Chrome/114.0.0.0 Safari/537.36 ArkWeb/4.1.6.1 HuaweiBrowser/5.0.4.300"},
		{"tablet", "Safari", "iOS", iPad + "Version/17.6 Mobile/15E148 Safari/604.1"},
		{"tablet", "Chrome", "Android", android + "Chrome/131.0.0.0 Safari/537.36"},
		{"tablet", "Firefox", "Android", "Mozilla/5.0 (Android 14; Tablet; rv:133.0) Gecko/133.0 Firefox/133.0"},
		{"tablet", "Silk", "Android", "Mozilla/5.0 (Linux; Android 9; KFMAWI)" + webKit + "Silk/130.4.1 like Chrome/130.0.6723.102 Safari/537.36"},

		// Inside social apps.
		{"mobile", "Instagram", "iOS", iPhone + "Mobile/15E148 Instagram 358.0.0.33.95 (iPhone15,2; iOS 17_6_1; en_US; en; scale=3.00; 1179x2556; 663992737)"},
		{"mobile", "Instagram", "Android", webView + " Instagram 358.0.0.51.97 Android (34/14; 450dpi; 1080x2340; samsung; SM-S918B; dm3q; qcom; en_GB; 665304424)"},
		{"mobile", "Facebook", "iOS", iPhone + "Mobile/21G93 [FBAN/FBIOS;FBAV/491.0.0.48.106;FBBV/667024829;FBDV/iPhone14,5;FBMD/iPhone;FBSN/iOS;FBSV/17.6.1;FBSS/3;FBID/phone;FBLC/en_US;FBOP/5]"},
		{"tablet", "Facebook", "iOS", iPad + "Mobile/21G93 [FBAN/FBIOS;FBAV/491.0.0.48.106;FBDV/iPad13,1;FBMD/iPad;FBSN/iPadOS;FBID/tablet]"},
		{"mobile", "Facebook", "Android", webView + " [FB_IAB/FB4A;FBAV/491.0.0.58.78;IABMV/1;]"},
		{"mobile", "TikTok", "Android", webView + " trill_370504 JsSdk/1.0 NetType/WIFI Channel/googleplay AppName/trill app_version/37.5.4 ByteLocale/en BytedanceWebview/d8a21c6"},
		{"mobile", "TikTok", "iOS", iPhone + "Mobile/15E148 musical_ly_37.4.0 JsSdk/2.0 NetType/4G Channel/App Store ByteLocale/en Region/US WKWebView/1"},
		{"mobile", "Snapchat", "iOS", iPhone + "Version/17.6.1 Mobile/15E148 Snapchat/13.17.0.42 (like Safari/8618.3.11.10.7, panda)"},
		{"mobile", "LinkedIn", "iOS", iPhone + "Mobile/15E148 [LinkedInApp]/9.30.1753"},
		{"mobile", "WeChat", "iOS", iPhone + "Mobile/15E148 MicroMessenger/8.0.54(0x18003625) NetType/WIFI Language/zh_CN"},
		{"mobile", "Google", "iOS", iPhone + "GSA/344.0.695551749 Mobile/15E148 Safari/604.1"},
		{"mobile", "iOS WebView", "iOS", iPhone + "Mobile/15E148 Twitter for iPhone/10.68"},
		{"mobile", "iOS WebView", "iOS", iPhone + "Mobile/15E148 [Pinterest/iOS]"},
		{"mobile", "iOS WebView", "iOS", iPhone + "Mobile/15E148 Safari Line/14.19.1"},
		{"mobile", "Android WebView", "Android", webView + " KAKAOTALK/11.2.1 (INAPP)"},
		{"mobile", "Android WebView", "Android", webView + " Telegram-Android/11.4.2 (Samsung SM-S918B; Android 14; SDK 34; HIGH)"},

		// Inside mail apps.
		{"mobile", "iOS WebView", "iOS", iPhone + "Mobile/15E148"},
		{"mobile", "Android WebView", "Android", webView},
		{"mobile", "Android WebView", "Android", webView + " com.yahoo.mobile.client.android.mail/7.49.1"},
		{"desktop", "Edge", "Windows", windows + " Edg/131.0.0.0 OneOutlook/1.2024.1112.200"},
		{"desktop", "", "macOS", mac},
		{"desktop", "", "Windows", "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Thunderbird/128.4.3"},
	} {
		if got, want := ParseAgent(c[3]), (Agent{Device: c[0], Browser: c[1], System: c[2]}); got != want {
			t.Errorf("%s\nis %+v, want %+v", c[3], got, want)
		}
	}
}

func TestPreviewsAndProgramsAreRobots(t *testing.T) {
	t.Parallel()
	for _, header := range []string{
		"", "Mozilla/5.0", "curl/8.5.0", "Go-http-client/1.1", "python-requests/2.32.3", "WhatsApp/2.24.23.78 A", "Twitterbot/1.0",
		"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "TelegramBot (like TwitterBot)",
		"facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)",
		"Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
		"http.rb/5.2.0 (Mastodon/4.3.1; +https://social.example/)",
		"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
		mac + " Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
		"Mozilla/5.0 (Windows NT 5.1; rv:11.0) Gecko Firefox/11.0 (via ggpht.com GoogleImageProxy)",
		"Mozilla/5.0 (X11; Linux x86_64)" + webKit + "HeadlessChrome/131.0.0.0 Safari/537.36",
		windows + " (compatible; Snap URL Preview Service)",
	} {
		if got := ParseAgent(header); got != (Agent{Robot: true}) {
			t.Errorf("%q is %+v", header, got)
		}
	}
}
