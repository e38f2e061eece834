import asyncio
import threading
from contextlib import ExitStack

import pytest
from aiohttp import web

from kpe_core.model.folder import Model
from kpe_core.pipeline import Pipeline
from kpe_core.reading.files import read_articles
from kpe_core.text.house_words import HouseWords
from streams import samples
from streams.web.app import build_app


@pytest.fixture(scope="session")
def bundled():
    return Model.load()


@pytest.fixture
def pipeline(bundled):
    return Pipeline(bundled)


@pytest.fixture
def news(pipeline):
    """The pipeline, after the samples."""
    with samples.PATH.open("rb") as file:
        for article in read_articles(file):
            pipeline.add(article)
    return pipeline


@pytest.fixture
def serve(bundled, pipeline):
    """Starts the application on a free loopback port, and gives its address."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def call(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    async def alive(_):
        return web.json_response("ok")

    def start(token=None, public=False, block=(), is_current=lambda: True):
        app = build_app(pipeline.reader, is_current, bundled, HouseWords(block=block), token, public)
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
