"""How the server says no."""

from msgspec import Struct


class Problem(Struct):
    code: str
    message: str


class Rejection(Struct):
    index: int
    code: str
    message: str


class Failure(Struct):
    error: Problem
