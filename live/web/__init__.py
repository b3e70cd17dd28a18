"""HTTP and WebSocket: routes, the socket protocol and the pages."""
