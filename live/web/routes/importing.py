"""The routes that read users' files."""

ENDPOINTS = ()
