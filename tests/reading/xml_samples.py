"""The same two invented articles in every XML format."""

from datetime import datetime

from kpe_core.article import JAPAN

ARTICLES = [
    ("髙橋氏が北浜線①を視察", "大雨で運休した。\nR&D棟も浸水した。", datetime(2026, 1, 2, 9, tzinfo=JAPAN)),
    ("北浜線が再開", "晴れた。", datetime(2026, 1, 3, 9, tzinfo=JAPAN)),
]
_HTML = ["<p>大雨で運休した。</p>\n<p>R&amp;D棟も浸水した。</p>", "<p>晴れた。</p>"]
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_FORMATS = {
    "rss2": (
        """<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"
  xmlns:media="http://search.yahoo.com/mrss/">
<channel><title>潮見新聞</title><image><title>ロゴ</title></image>
{items}</channel></rss>""",
        """<item>
<media:title>写真</media:title><title>{title}</title><link>https://news.example/{n}</link>
<guid isPermaLink="false">a{n}</guid><pubDate>{time:%a, %d %b %Y %H:%M:%S %z}</pubDate><category>交通</category>
<description>要約</description><content:encoded><![CDATA[{html}]]></content:encoded>{extra}
</item>""",
    ),
    "rss1": (
        """<rdf:RDF xmlns="http://purl.org/rss/1.0/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel rdf:about="https://news.example/"><title>潮見新聞</title><items><rdf:Seq/></items></channel>
{items}</rdf:RDF>""",
        """<item rdf:about="a{n}">
<title>{title}</title><link>https://news.example/{n}</link><dc:date>{iso}</dc:date><dc:subject>交通</dc:subject>
<description>{escaped}</description>{extra}
</item>""",
    ),
    "atom": (
        """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://news.example/"><title>潮見新聞</title>
{items}</feed>""",
        """<entry>
<id>a{n}</id><title type="text">{title}</title><link rel="edit" href="x"/><link href="{n}"/>
<published>{iso}</published><updated>2026-02-01T00:00:00Z</updated><category term="t" label="交通"/>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{html}</div></content>{extra}
</entry>""",
    ),
    "wordpress": (
        """<!-- An export, with an <item> for each post. -->
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"
  xmlns:excerpt="http://wordpress.org/export/1.2/excerpt/" xmlns:wp="http://wordpress.org/export/1.2/">
<channel><title>潮見新聞</title><wp:wxr_version>1.2</wp:wxr_version>
{items}</channel></rss>""",
        """<item>
<title><![CDATA[{title}]]></title><link>https://news.example/{n}</link><guid isPermaLink="false">a{n}</guid>
<description></description><excerpt:encoded>要約</excerpt:encoded><content:encoded><![CDATA[{html}]]></content:encoded>
<wp:post_id>{n}</wp:post_id><wp:post_date>{time:%Y-%m-%d} 01:00:00</wp:post_date>
<wp:post_date_gmt>{time:%Y-%m-%d} 00:00:00</wp:post_date_gmt>
<wp:post_modified_gmt>2026-01-01 00:00:00</wp:post_modified_gmt>
<wp:comment_status>closed</wp:comment_status><wp:status>publish</wp:status><wp:post_type>post</wp:post_type>
<wp:post_password></wp:post_password>
<category domain="category">交通</category><category domain="post_tag">雨</category>
<wp:comment><wp:comment_content>読者の声</wp:comment_content></wp:comment>{extra}
</item>""",
    ),
    "g2": (
        """<newsMessage xmlns="http://iptc.org/std/nar/2006-10-01/"><header/><itemSet>
<newsItem guid="photo"><itemMeta><itemClass qcode="ninat:picture"/></itemMeta></newsItem>
{items}</itemSet></newsMessage>""",
        """<newsItem guid="a{n}" version="3" standard="NewsML-G2">
<itemMeta><itemClass qcode="ninat:text"/><provider qcode="nprov:x"><name>潮見新聞</name></provider>
<versionCreated>2026-02-01T00:00:00Z</versionCreated><firstCreated>{iso}</firstCreated>
<pubStatus qcode="stat:usable"/><title>仮見出し</title>{extra}</itemMeta>
<contentMeta><subject qcode="x:1"><name>交通</name></subject>
<headline role="x:short">短い</headline><headline>{title}</headline></contentMeta>
<contentSet><inlineXML contenttype="application/nitf+xml"><nitf xmlns="http://iptc.org/std/NITF/2006-10-18/">
<body><body.head><byline>記者</byline></body.head><body.content>{html}</body.content></body>
</nitf></inlineXML></contentSet>
</newsItem>""",
    ),
    "newsml1": (
        """<!DOCTYPE NewsML SYSTEM "NewsML_1.2.dtd">
<NewsML Version="1.2"><NewsEnvelope><DateAndTime>20260201T000000Z</DateAndTime></NewsEnvelope>
{items}</NewsML>""",
        """<NewsItem>
<Identification><NewsIdentifier><ProviderId>news.example</ProviderId><DateId>20260101</DateId>
<NewsItemId>a{n}</NewsItemId><RevisionId PreviousRevision="2" Update="N">3</RevisionId>
</NewsIdentifier></Identification>
<NewsManagement><FirstCreated>{time:%Y%m%dT%H%M%S%z}</FirstCreated><Status FormalName="Usable"/>{extra}</NewsManagement>
<NewsComponent><AdministrativeMetadata><Provider><Party FormalName="潮見新聞"/></Provider></AdministrativeMetadata>
<NewsComponent><Role FormalName="Caption"/><NewsLines><HeadLine>写真</HeadLine></NewsLines>
<ContentItem><MediaType FormalName="Text"/><DataContent>写真の説明</DataContent></ContentItem></NewsComponent>
<NewsComponent><NewsLines><HeadLine>{title}</HeadLine></NewsLines>
<ContentItem><MediaType FormalName="Text"/><DataContent>{html}</DataContent></ContentItem></NewsComponent>
</NewsComponent>
</NewsItem>""",
    ),
}
FORMATS = list(_FORMATS)


def document(name, extra="", articles=None):
    """`extra` goes into the first item."""
    outer, item = _FORMATS[name]
    items = [
        item.format(
            n=n,
            title=title,
            html=html,
            escaped=html.replace("&", "&amp;").replace("<", "&lt;"),
            time=time,
            iso=time.isoformat(),
            extra=extra if n == 1 else "",
        )
        for n, (title, html, time) in enumerate(
            articles or [(title, html, time) for (title, _, time), html in zip(ARTICLES, _HTML, strict=True)], 1
        )
    ]
    return _DECLARATION + outer.format(items="\n".join(items) + "\n") + "\n"
