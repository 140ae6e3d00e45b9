"""A client to copy into your own program. It needs only the standard library."""

import json
import logging
import os
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

log = logging.getLogger(__name__)

SERVICE = "http://127.0.0.1:8000"


def rescore(record: dict[str, Any], fallback: str, url: str = SERVICE, timeout: float = 1.0) -> str:
    """The best text for `record`, or `fallback`, the decoder's own, if the service gives none."""
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("RESCORER_API_KEY"):
        headers["Authorization"] = f"Bearer {key}"
    request = Request(f"{url}/v1/rescore", json.dumps(record).encode(), headers)
    try:
        with urlopen(request, timeout=timeout) as reply:
            return json.load(reply)["text"]
    except HTTPError as refusal:
        with refusal:
            log.warning("kept the decoder's text: the service answered %s", refusal)
    except (OSError, HTTPException, ValueError, KeyError) as error:
        log.warning("kept the decoder's text: %s", error)
    return fallback


if __name__ == "__main__":
    hypotheses = [
        {"text": "turn of the lights", "score": -4.0},
        {"text": "turn off the lights", "score": -4.3},
    ]
    print(rescore({"hypotheses": hypotheses}, fallback="turn of the lights"))
