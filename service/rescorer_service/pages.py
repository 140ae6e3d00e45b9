"""The page at `/` and the API documentation at `/docs`. Neither loads anything from elsewhere."""

import json
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.staticfiles import StaticFiles

from rescorer.evaluation.report.names import PLAIN_NAMES
from rescorer_service.api.pasting import pasting_routes

_PAGE = Path(__file__).parent / "page"
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "style-src 'self'"
)
_DOCS = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Rescorer API</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="swagger/favicon-32x32.png">
<link rel="stylesheet" href="swagger/swagger-ui.css">
<link rel="stylesheet" href="page/docs.css">
<div id="api"></div>
<script src="swagger/swagger-ui-bundle.js"></script><script src="docs.js"></script>
"""
_DOCS_SCRIPT = """SwaggerUIBundle({
  url: "openapi.json", dom_id: "#api", tryItOutEnabled: true, validatorUrl: null
});"""


class _Assets(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        return _locked_down(super().file_response(*arguments, **options))


def add_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return _locked_down(FileResponse(_PAGE / "index.html"))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return _locked_down(HTMLResponse(_DOCS), f"{_POLICY} 'unsafe-inline'")  # for its styles

    @app.get("/docs.js", include_in_schema=False)
    async def docs_script() -> Response:
        return Response(_DOCS_SCRIPT, media_type="text/javascript")

    @app.get("/names.js", include_in_schema=False)
    async def score_names() -> Response:
        script = f"export default {json.dumps(PLAIN_NAMES)};"
        return _locked_down(Response(script, media_type="text/javascript"))

    app.include_router(pasting_routes())
    app.mount("/page", _Assets(directory=_PAGE, check_dir=False))
    app.mount("/swagger", _Assets(packages=[("fastapi_swagger", "resources")]))


def _locked_down(response: Response, policy: str = _POLICY) -> Response:
    response.headers["Content-Security-Policy"] = policy
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-cache"
    return response
