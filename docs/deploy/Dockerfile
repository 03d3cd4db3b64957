# From the top of the checkout:  docker build -f docs/deploy/Dockerfile -t holdall .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release --package holdall-cli

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home holdall
COPY --from=build /src/target/release/holdall /usr/local/bin/holdall
USER 10001
EXPOSE 8080
ENTRYPOINT ["tini", "--", "holdall"]
CMD ["serve", "--http", "0.0.0.0:8080", "--config", "/etc/holdall/holdall.toml"]
