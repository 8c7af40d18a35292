"""The two routes, and the task that clears out ended ads."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

import leaderboard
from examples.ad_service.catalogue import Catalogue
from examples.ad_service.protocol import parse_ad
from leaderboard import InvalidInput, StoreError

MAX_BODY = 64 * 1024
SWEEP_SECONDS = 1
REFUSED = (ClientDisconnect, HTTPException, InvalidInput, StoreError)


def create_app(catalogue: Catalogue) -> Starlette:
    async def list_ads(request: Request) -> Response:
        listing = await catalogue.listing()
        return Response(
            listing.answer(request.scope["query_string"]), media_type="application/json"
        )

    async def create_ad(request: Request) -> Response:
        if "origin" in request.headers:  # Or any site could post through its visitor's browser.
            raise HTTPException(403, "web pages may not create ads")
        ad = parse_ad(await request.body())
        receipt = msgspec.json.encode(ad.receipt(await catalogue.add(ad)))
        return Response(receipt, 201, media_type="application/json")

    return Starlette(
        routes=[
            Route("/api/v1/ad", list_ads),
            Route("/api/v1/ad", create_ad, methods=["POST"], max_body_size=MAX_BODY),
        ],
        exception_handlers=dict.fromkeys(REFUSED, _refuse),
    )


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, StoreError):
        return JSONResponse({"error": "the store is unavailable"}, 503)
    return JSONResponse({"error": str(error)}, 400)


@asynccontextmanager
async def open_app(url: str) -> AsyncIterator[Starlette]:
    async with await leaderboard.aio.connect(url) as store:
        catalogue = await Catalogue.open(store, time.time)
        sweeping = asyncio.create_task(_sweep(catalogue))
        try:
            yield create_app(catalogue)
        finally:
            sweeping.cancel()


async def _sweep(catalogue: Catalogue) -> None:
    while True:
        try:
            await catalogue.clear_ended()
        except StoreError as error:  # No listing shows an ended ad, so this can wait.
            logging.warning("Ended ads were not cleared: %s", error)
        await asyncio.sleep(SWEEP_SECONDS)
