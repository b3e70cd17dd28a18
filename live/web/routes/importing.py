"""The routes that read users' files."""

from live.auth.callers import HOST, SUBMITTER
from live.web import importing
from live.web.endpoints import Endpoint

ENDPOINTS = (
    Endpoint("POST /v1/boards/{board}/import", HOST, importing.import_file, reader=lambda data, binary: data),
    Endpoint("POST /v1/boards/{board}/typed-score", SUBMITTER, importing.typed_score),
)
