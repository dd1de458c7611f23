# Build from the repository's root: docker build -f deploy/Dockerfile -t peakflock .
# Any runtime image with a shell will do; an award program in Python needs one such as python:3-slim.
ARG BUILD_IMAGE=rust:1.95-slim-bookworm
ARG RUNTIME_IMAGE=busybox:1.37

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
# Linked statically, so that the runtime image needs no libraries.
RUN cargo rustc --release --locked --package peakflock --bin peakflock \
        -- -C target-feature=+crt-static -C strip=symbols \
    && mv target/release/peakflock /peakflock \
    && rm -rf target

FROM ${RUNTIME_IMAGE}
COPY --from=build /peakflock /usr/local/bin/peakflock
USER 65532:65532
WORKDIR /data
# The umask lets the group of a mounted folder move and delete results.
ENTRYPOINT ["/bin/sh", "-c", "umask 002 && exec peakflock \"$@\"", "peakflock"]
CMD ["--help"]
