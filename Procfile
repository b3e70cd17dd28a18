web: exec env LIVE_PROXY_HOPS="${LIVE_PROXY_HOPS:-1}" live serve --host 0.0.0.0
