// Drives every method of Shlink's own client against a new hop that serves short.example
// and has the domain other.example. Usage: HOP_URL=... HOP_KEY=... node shlink-sdk.mjs SDK_FOLDER
import assert from 'node:assert/strict';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const load = (name) => import(pathToFileURL(`${process.argv[2]}/dist/${name}.js`));
const [{ ShlinkApiClient }, { NodeHttpClient }, { ErrorType }] = await Promise.all(['index', 'node', 'api-contract'].map(load));

const baseUrl = process.env.HOP_URL;
const clientWith = (apiKey) => new ShlinkApiClient(new NodeHttpClient(), { baseUrl, apiKey });
const uncalled = new Set(Object.getOwnPropertyNames(ShlinkApiClient.prototype).filter((name) => name !== 'constructor'));
const api = new Proxy(clientWith(process.env.HOP_KEY), {
  get: (client, name) => (uncalled.delete(name), client[name].bind(client)),
});

const same = assert.deepEqual;
const refused = (call, status, type, more = {}) => assert.rejects(call, { status, type, ...more });
const codes = async (params) => (await api.listShortUrls(params)).data.map((url) => url.shortCode);
const visit = (path, headers = {}) => new Promise((resolve, reject) => {
  const browser = 'Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0';
  get(baseUrl + path, { headers: { 'User-Agent': browser, ...headers } }, (answer) => resolve(answer.resume().headers.location)).on('error', reject);
});

same((await clientWith('').health()).status, 'pass');
assert.match((await api.health()).version, /^5\.\d+\.\d+$/);
await refused(clientWith('').listTags(), 401, ErrorType.INVALID_AUTHORIZATION);
await refused(clientWith('wrong').listTags(), 401, ErrorType.INVALID_API_KEY);

// Short URLs.
const docs = { shortCode: 'team/docs' };
const { dateCreated, ...created } = await api.createShortUrl({
  longUrl: 'https://example.com/docs', customSlug: 'team/docs', title: 'Docs', tags: ['Work', 'a/b'],
  validSince: '2020-01-01T01:00:00+01:00', validUntil: '2999-01-01T00:00:00Z', maxVisits: 50,
});
assert.ok(Math.abs(Date.parse(dateCreated) - Date.now()) < 60_000);
same(created, {
  ...docs, shortUrl: 'https://short.example/team/docs', longUrl: 'https://example.com/docs', domain: null, title: 'Docs', tags: ['a/b', 'work'],
  meta: { validSince: '2020-01-01T00:00:00+00:00', validUntil: '2999-01-01T00:00:00+00:00', maxVisits: 50 },
  visitsSummary: { total: 0, nonBots: 0, bots: 0 }, crawlable: true, forwardQuery: true, hasRedirectRules: false,
});
same(await api.getShortUrl(docs), { dateCreated, ...created });
await refused(api.createShortUrl({ longUrl: 'https://example.com/', customSlug: 'team/docs' }), 400, ErrorType.INVALID_SLUG, { customSlug: 'team/docs' });
await refused(api.createShortUrl({ longUrl: 'hello world' }), 400, ErrorType.INVALID_ARGUMENT, { invalidElements: ['longUrl'] });

const request = { longUrl: 'https://example.com/shop', domain: 'other.example', tags: ['work'], findIfExists: true, shortCodeLength: 5 };
const shop = await api.createShortUrl(request);
same([shop.domain, shop.title], ['other.example', null]);
same((await api.createShortUrl(request)).shortCode, shop.shortCode);
await refused(api.getShortUrl({ shortCode: shop.shortCode }), 404, ErrorType.INVALID_SHORTCODE, { shortCode: shop.shortCode });

const edited = await api.updateShortUrl(docs, { longUrl: 'https://example.com/manual', title: null, maxVisits: null, forwardQuery: false, crawlable: true });
same(edited, { ...created, dateCreated, longUrl: 'https://example.com/manual', title: null, forwardQuery: false, meta: { ...created.meta, maxVisits: null } });
same(await codes({ orderBy: { field: 'longUrl', dir: 'DESC' } }), [shop.shortCode, 'team/docs']);
same(await codes({ searchTerm: 'manual', tags: ['work', 'a/b'], tagsMode: 'all', domain: 'DEFAULT' }), ['team/docs']);
same((await api.listShortUrls({ page: '2', itemsPerPage: 1 })).pagination, { currentPage: 2, pagesCount: 2, itemsPerPage: 1, itemsInCurrentPage: 1, totalItems: 2 });

// Redirect rules.
const rule = {
  longUrl: 'https://example.com/de',
  conditions: [{ type: 'query-param', matchKey: 'from', matchValue: 'mail' }, { type: 'language', matchKey: null, matchValue: 'de' }],
};
const rules = { defaultLongUrl: 'https://example.com/manual', redirectRules: [{ ...rule, priority: 1 }] };
same(await api.setShortUrlRedirectRules(docs, { redirectRules: [rule] }), rules);
const byAddress = { ...rule, conditions: [...rule.conditions, { type: 'ip-address', matchKey: null, matchValue: '192.0.2.1' }] };
await refused(api.setShortUrlRedirectRules(docs, { redirectRules: [byAddress] }), 400, ErrorType.INVALID_ARGUMENT, { invalidElements: ['redirectRules'] });
same(await api.getShortUrlRedirectRules(docs), rules);
same((await api.getShortUrl(docs)).hasRedirectRules, true);

// Domains.
const none = { baseUrlRedirect: null, regular404Redirect: null, invalidShortUrlRedirect: null };
const redirects = { ...none, baseUrlRedirect: 'https://example.com/home' };
same(await api.editDomainRedirects({ domain: 'other.example', ...redirects }), redirects);
await refused(api.editDomainRedirects({ domain: 'no.example' }), 404, ErrorType.DOMAIN_NOT_FOUND, { authority: 'no.example' });
same(await api.listDomains(), {
  data: [{ domain: 'short.example', isDefault: true, redirects: none }, { domain: 'other.example', isDefault: false, redirects }], defaultRedirects: none,
});
same(await visit('/', { Host: 'other.example' }), 'https://example.com/home');

// Visits.
await visit('/unknown');
same(await visit('/team/docs?from=mail', { 'Accept-Language': 'de', Referer: 'https://news.example/a', 'X-Forwarded-For': '81.2.69.142' }), 'https://example.com/de');
same(await visit('/team/docs', { 'User-Agent': 'Slackbot-LinkExpanding 1.0' }), 'https://example.com/manual');
same(await visit(`/${shop.shortCode}?a=1`, { Host: 'other.example' }), 'https://example.com/shop?a=1');
while ((await api.getVisitsOverview()).nonOrphanVisits.total < 3) await sleep(50);
same((await api.getVisitsOverview()).nonOrphanVisits, { total: 3, nonBots: 2, bots: 1 });
assert.ok((await api.getVisitsOverview()).orphanVisits.total >= 1);
same((await api.getShortUrl(docs)).visitsSummary, { total: 2, nonBots: 1, bots: 1 });
const { data: [person, ...others] } = await api.getShortUrlVisits(docs, { excludeBots: true, startDate: dateCreated });
same(others, []);
same([person.referer, person.userAgent, person.potentialBot, person.visitedUrl], ['news.example', 'Firefox Linux', false, created.shortUrl]);
same([person.visitLocation.countryCode, person.visitLocation.countryName], ['GB', 'United Kingdom']);
const visited = async (list) => (await list).data.map((v) => v.visitedUrl).sort();
same(await visited(api.getTagVisits('a/b')), [created.shortUrl, created.shortUrl]);
same(await visited(api.getTagVisits('work', { domain: 'other.example' })), [shop.shortUrl]);
same(await visited(api.getDomainVisits('DEFAULT', { excludeBots: true })), [created.shortUrl]);
same(await visited(api.getNonOrphanVisits()), [shop.shortUrl, created.shortUrl, created.shortUrl]);
same(await visited(api.getNonOrphanVisits({ endDate: '2020-01-01T00:00:00+00:00' })), []);
await refused(api.getTagVisits('none'), 404, ErrorType.TAG_NOT_FOUND, { tag: 'none' });
await refused(api.getDomainVisits('no.example'), 404, ErrorType.DOMAIN_NOT_FOUND);

// Tags.
same((await api.tagsStats()).data, [
  { tag: 'a/b', shortUrlsCount: 1, visitsSummary: { total: 2, nonBots: 1, bots: 1 } },
  { tag: 'work', shortUrlsCount: 2, visitsSummary: { total: 3, nonBots: 2, bots: 1 } },
]);
await refused(api.editTag({ oldName: 'a/b', newName: 'work' }), 409, ErrorType.TAG_CONFLICT, { oldName: 'a/b', newName: 'work' });
await refused(api.editTag({ oldName: 'none', newName: 'some' }), 404, ErrorType.TAG_NOT_FOUND);
await api.editTag({ oldName: 'work', newName: 'job' });
await api.deleteTags(['a/b', 'none']);
same((await api.listTags()).data, ['job']);

// What hop does not do is an error that the client can read.
await refused(api.mercureInfo(), 501, ErrorType.MERCURE_NOT_CONFIGURED);
await refused(api.getOrphanVisits(), 501, 'urn:hop:not-implemented');
await refused(api.deleteOrphanVisits(), 501, 'urn:hop:not-implemented');
await refused(api.deleteShortUrlVisits(docs), 501, 'urn:hop:not-implemented');

await api.deleteShortUrl(shop);
await refused(api.getShortUrl(shop), 404, ErrorType.INVALID_SHORTCODE, { domain: 'other.example' });
same(await codes(), ['team/docs']);
same([...uncalled], []);
