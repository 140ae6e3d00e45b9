"""Who may call, and whose conversations they see."""

import hashlib
import hmac
import re

from starlette.exceptions import HTTPException

from rescorer_service.settings import Settings

Headers = dict[bytes, bytes]

_ANONYMOUS = "anonymous"
_LOOPBACK = re.compile(rb"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


class Access:
    def __init__(self, settings: Settings) -> None:
        self._digests = [hashlib.sha256(key.encode()).digest() for key in settings.api_keys]
        self._any_host = settings.allow_anonymous

    def owner(self, headers: Headers) -> str:
        """A name for the caller that is the same on every replica, and is not the key."""
        if not self._digests:
            # With no key, any site open in the user's browser could otherwise post to loopback.
            if b"origin" in headers and not self._is_own_page(headers):
                raise HTTPException(403, "pages of other sites may not call a service with no key")
            return _ANONYMOUS
        offered = hashlib.sha256(_offered_key(headers)).digest()
        if not sum(hmac.compare_digest(offered, digest) for digest in self._digests):
            raise HTTPException(
                401,
                "send a valid API key, as `Authorization: Bearer KEY` or `X-API-Key: KEY`",
                {"WWW-Authenticate": "Bearer"},
            )
        return offered[:16].hex()

    def _is_own_page(self, headers: Headers) -> bool:
        site = headers[b"origin"].partition(b"://")[2]
        return bool(_LOOPBACK.fullmatch(site)) or (self._any_host and site == headers.get(b"host"))


def _offered_key(headers: Headers) -> bytes:
    scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
    return key.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
