"""The routes that read users' files, and those that an import is made of."""

from live.auth.callers import HOST, SUBMITTER
from live.importing import comparing, operations, undoing, withdrawing
from live.web.endpoints import Endpoint, read_file

ENDPOINTS = (
    Endpoint(
        "POST /v1/boards/{board}/import",
        HOST,
        operations.import_file,
        reader=read_file,
        long=True,
    ),
    Endpoint("GET /v1/boards/{board}/imports", HOST, undoing.listed),
    Endpoint("PUT /v1/boards/{board}/imports/{id}", HOST, withdrawing.put, long=True),
    Endpoint("POST /v1/boards/{board}/imports/{id}/undo", HOST, undoing.undo, long=True),
    Endpoint("POST /v1/boards/{board}/results/look-up", HOST, comparing.look_up, long=True),
    Endpoint("GET /v1/boards/{board}/results/imported", HOST, comparing.imported, long=True),
    Endpoint("POST /v1/boards/{board}/typed-score", SUBMITTER, operations.typed_score),
)
