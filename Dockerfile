FROM python:3.11-slim-bookworm

# curl is for health checks; redis-tools is the private Redis of a container without REDIS_URL.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl redis-tools \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 live \
    && install -d -o live -g live -m 700 /data

WORKDIR /src
COPY pyproject.toml requirements.txt constraints.txt README.md LICENSE ./
COPY live live
COPY static static
RUN pip install --no-cache-dir -r requirements.txt

USER live
WORKDIR /data
ENV LIVE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["live", "serve", "--host", "0.0.0.0"]
