"""Who may talk to the app: only a request to its own loopback address that carries its token.

The token is the first part of every path. A cookie would also be sent to every other program on this computer's ports.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_REFUSAL = "Refused. Open the whole address that cnasql printed when it started."


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{HOST}:{port}", f"localhost:{port}"}
        self._invitation: str | None = None

    def invite(self) -> str:
        """A key that leads to the token once. Other users can see the arguments of a browser that we start."""
        self._invitation = secrets.token_urlsafe(24)
        return self._invitation

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "websocket":  # the app uses none
            await send({"type": "websocket.close", "code": 1008})
        elif self._carries(scope, self._token):
            await self._app(scope, receive, send_with_headers)
        elif self._invitation and self._carries(scope, self._invitation):
            self._invitation = None
            await RedirectResponse(f"/{self._token}/", 303)(scope, receive, send_with_headers)
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send_with_headers)

    def _carries(self, scope: Scope, key: str) -> bool:
        headers = Headers(scope=scope)
        first_part = scope["path"].removeprefix("/").partition("/")[0].encode(errors="replace")
        host = headers.get("host")
        is_own = host in self._hosts and headers.get("origin", f"http://{host}") == f"http://{host}"
        return is_own and secrets.compare_digest(first_part, key.encode())
