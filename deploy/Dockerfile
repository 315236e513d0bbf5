# From the top of the repository: docker build --file deploy/Dockerfile --tag pombo .

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --locked --release --package pombo --bin pombo \
    && cp target/release/pombo /pombo

# The C library and the root certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /pombo /usr/local/bin/pombo
USER 65532:65532
ENV POMBO_LISTEN=0.0.0.0:8080
ENV POMBO_METRICS_LISTEN=0.0.0.0:9464
EXPOSE 8080 9464
ENTRYPOINT ["/usr/local/bin/pombo"]
CMD ["serve"]
