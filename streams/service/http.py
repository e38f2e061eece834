"""The worker's HTTP port: the page and its API, with metrics and health beside them."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import ip_address
from typing import TYPE_CHECKING

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from kpe_core.linking.reader import Reader
from kpe_core.linking.store import Store
from kpe_core.model.folder import Model
from streams.service.health import Health
from streams.service.metrics import Metrics
from streams.settings import host_and_port
from streams.web.app import build_app

if TYPE_CHECKING:
    from streams.service.worker import WorkerSettings


@asynccontextmanager
async def serving(
    settings: WorkerSettings, model: Model, store: Store, metrics: Metrics, health: Health
) -> AsyncIterator[str]:
    """Gives the page's URL."""
    host, port = host_and_port(settings.http, "KPE_HTTP")

    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def ready(_: web.Request) -> web.Response:
        reasons = health.reasons
        return web.json_response({"ready": not reasons, "reasons": reasons}, status=503 if reasons else 200)

    addresses = await asyncio.get_running_loop().getaddrinfo(host, port)
    public = not all(ip_address(address[4][0]).is_loopback for address in addresses)
    app = build_app(Reader(store), model, settings.words, settings.http_token, public)
    app.router.add_get("/metrics", make_aiohttp_handler(metrics.registry))
    app.router.add_get("/healthz", alive)
    app.router.add_get("/readyz", ready)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise OSError(f"cannot listen on {settings.http} ({cause}): choose another --http") from None
        yield f"http://{settings.http.rpartition(':')[0]}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()
