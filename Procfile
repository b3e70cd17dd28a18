web: exec env LIVE_PROXY_HOPS="${LIVE_PROXY_HOPS:-1}" LIVE_REDIS_TLS_VERIFY="${LIVE_REDIS_TLS_VERIFY:-false}" live serve --host 0.0.0.0
