import asyncio
import os
import shutil
import threading
from contextlib import ExitStack
from dataclasses import replace

import pytest
from aiohttp import web
from playwright.sync_api import expect, sync_playwright

from kpe_core.desk.search import Search
from kpe_core.linking.inputs import Tick
from kpe_core.linking.proposal import Candidate
from kpe_core.model.folder import Model
from kpe_core.pipeline import Pipeline
from kpe_core.reading.files import read_articles
from kpe_core.text.house_words import HouseWords
from streams import samples
from streams.web.access import Access
from streams.web.app import build_app
from streams.web.backend import Backend

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def bundled():
    return Model.load()


@pytest.fixture
def pipeline(bundled, request):
    return Pipeline(bundled, **getattr(request, "param", {}))


@pytest.fixture
def news(pipeline):
    """The pipeline, after the samples."""
    with samples.PATH.open("rb") as file:
        for article in read_articles(file):
            pipeline.add(article)
    return pipeline


@pytest.fixture
def gather(pipeline):
    """Puts the stories of some articles in one theme, whatever the model thinks, and gives its id."""

    def gather(*article_ids):
        pipeline.linker._updater.themes.gather([line.story_id for line in pipeline.reader.headlines(article_ids)])
        pipeline.link(Tick())
        return pipeline.reader.article(article_ids[0]).keyphrases.theme_ids[0]

    return gather


@pytest.fixture
def doubt(pipeline):
    """Leaves only these pairs of articles in the review queue, whatever the model thinks."""

    def doubt(*pairs):
        for article_id in pipeline.linker.window.entries:
            doubts = [Candidate(other, 0.3) for own, other in pairs if own == article_id]
            pipeline.linker._updater.lists.set_doubts(article_id, doubts)
        pipeline.link(Tick())

    return doubt


@pytest.fixture
def serve(bundled, pipeline):
    """Starts the application on a free loopback port, and gives its address. It searches what was added before."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def call(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    async def alive(_):
        return web.json_response("ok")

    async def preview(document):
        return pipeline.linker.preview(document)

    def send(item):
        pipeline.link(item)
        pipeline.finish()

    def start(token=None, public=False, block=(), editors=None, local_editor=None, **changes):
        search = Search(pipeline.reader)
        list(search.scan())
        while search.work():
            pass
        backend = Backend(pipeline.reader, lambda: True, search, send, preview, bundled, HouseWords(block=block))
        access = Access(token, {} if editors is None else editors, public, local_editor)
        app = build_app(replace(backend, **changes), access)
        app.router.add_get("/healthz", alive)
        runner = web.AppRunner(app, shutdown_timeout=1)
        call(runner.setup())
        running.callback(lambda: call(runner.cleanup()))
        call(web.TCPSite(runner, "127.0.0.1", 0).start())
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    with ExitStack() as running:
        yield start
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """At phone width, far from Japan. A script error, a breach of the policy or an outside request fails the test."""
    page = browser.new_page(viewport={"width": 320, "height": 640}, timezone_id="America/New_York")
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
    page.on("request", lambda request: "127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults
