"""Middleware for large JSON bodies, which take seconds to parse and much memory to hold."""

import asyncio
import threading

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from settee.service import limits
from settee.service.problems import is_api, refusal

_SMALL = 2**17  # bytes


class LargeBodies:
    """Refuses bodies past the limits, and runs the rest one at a time, off the event loop."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _may_be_large(request := Request(scope, receive)):
            return await self._app(scope, receive, send)
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > limits.BODY_BYTES:
                    message = f"Send {limits.BODY_BYTES >> 20} MB at most at once."
                    return await refusal(request, 413, message)(scope, receive, send)
        except ClientDisconnect:
            return None
        # Each value follows one of these marks, and takes many times its size once parsed.
        if sum(map(body.count, (b",", b"[", b"{"))) > limits.BODY_VALUES:
            message = f"Send {limits.BODY_VALUES:,} values at most at once."
            return await refusal(request, 413, message)(scope, receive, send)

        has_left = threading.Event()
        watch = asyncio.ensure_future(receive())
        watch.add_done_callback(lambda _: has_left.set())
        try:
            async with self._turn:
                work = self._run(scope, bytes(body), has_left)
                del body
                messages = await asyncio.to_thread(asyncio.run, work)
        finally:
            watch.cancel()
        for message_out in messages:
            await send(message_out)
        return None

    async def _run(self, scope: Scope, body: bytes, has_left: threading.Event) -> list[Message]:
        incoming: list[Message] = [{"type": "http.request", "body": body}]
        outgoing: list[Message] = []

        async def receive() -> Message:
            while not (incoming or has_left.is_set()):
                await asyncio.sleep(0.1)
            return incoming.pop() if incoming else {"type": "http.disconnect"}

        async def send(message: Message) -> None:
            outgoing.append(message)

        if not has_left.is_set():
            await self._app(scope, receive, send)
        return outgoing


def _may_be_large(request: Request) -> bool:
    length, is_chunked = (
        request.headers.get("content-length"),
        "transfer-encoding" in request.headers,
    )
    return (is_chunked or int(length or 0) > _SMALL) and is_api(request)
