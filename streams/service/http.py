"""The worker's HTTP port: the page and its API, with metrics and health beside them."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from ipaddress import ip_address

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from streams.service.health import Health
from streams.service.metrics import Metrics
from streams.settings import host_and_port


@asynccontextmanager
async def serving(
    address: str, build_app: Callable[[bool], web.Application], metrics: Metrics, health: Health
) -> AsyncIterator[str]:
    """Listen on HOST:PORT, and give the page's URL. `build_app` is told whether that is away from loopback."""
    host, port = host_and_port(address, "KPE_HTTP")

    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def ready(_: web.Request) -> web.Response:
        reasons = health.reasons
        return web.json_response({"ready": not reasons, "reasons": reasons}, status=503 if reasons else 200)

    resolved = await asyncio.get_running_loop().getaddrinfo(host, port)
    app = build_app(not all(ip_address(each[4][0]).is_loopback for each in resolved))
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
            raise OSError(f"cannot listen on {address} ({cause}): choose another --http") from None
        yield f"http://{address.rpartition(':')[0]}:{runner.addresses[0][1]}/"
    finally:
        await runner.cleanup()
