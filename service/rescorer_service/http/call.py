"""What a route is told about a request."""

from dataclasses import dataclass


@dataclass(slots=True)
class Call:
    id: str
    owner: str = ""
    body: bytes = b""
    content_type: bytes = b""
    query: bytes = b""
