"""The routes that read users' files."""

from live.auth.callers import HOST, SUBMITTER
from live.importing import operations
from live.web.endpoints import Endpoint, read_file

ENDPOINTS = (
    Endpoint(
        "POST /v1/boards/{board}/import",
        HOST,
        operations.import_file,
        reader=read_file,
        long=True,
    ),
    Endpoint("POST /v1/boards/{board}/typed-score", SUBMITTER, operations.typed_score),
)
