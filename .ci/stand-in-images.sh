#!/usr/bin/env bash
# Makes the Dockerfile's two base images from this Debian machine, for builders that can pull none.
# Usage: stand-in-images.sh BUILD_IMAGE RUNTIME_IMAGE LABEL=VALUE, from the repository's root, after a
# release build. The label marks the layers of the build stage, so that the caller can remove them.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd "$work" && apt-get download -qq busybox-static 2>/dev/null && dpkg -x busybox-static_*.deb runtime)
busybox=$(find "$work/runtime" -type f -name busybox -executable -path '*bin*')
mkdir -p "$work/root/bin" "$work/root/usr/local/bin"
cp "$busybox" "$work/root/bin/"
"$busybox" --list | grep -vx busybox | xargs -I{} ln -s busybox "$work/root/bin/{}"
tar -C "$work/root" -c . | docker import - "$2" >/dev/null

# The C toolchain, the Rust toolchain and the downloaded crates. The compiled dependencies come too, which
# saves minutes; peakflock's own crates are left for the Dockerfile to build.
toolchain=$(rustc --print sysroot)
cargo_home=${CARGO_HOME:-$HOME/.cargo}
{
    printf '%s\n' /bin /lib /lib64 /tmp /usr/bin/cc /etc/alternatives/cc
    apt-cache depends --recurse --installed --important gcc libc6-dev coreutils dash | grep '^[a-z]' |
        { xargs dpkg -L 2>/dev/null || true; } | sed -E 's#^/(bin|lib|lib64)/#/usr/\1/#' |
        grep -E '^/usr/(bin|lib|lib64|libexec|include)/' | sort -u
    find "$toolchain/bin/cargo" "$toolchain/bin/rustc" "$toolchain/lib" "$cargo_home/registry"
    find "$cargo_home" -maxdepth 1 -name 'config*'
    find target/release/{.fingerprint,build,deps} -not -path '*peakflock*' \( -not -path '*/deps/*' -o -name '*.*' \)
} | tar -c --no-recursion --ignore-failed-read --transform 's#^target/#src/target/#' -T - 2>/dev/null |
    docker import --change "LABEL $3" \
        --change "ENV PATH=$toolchain/bin:/usr/bin CARGO_HOME=$cargo_home CARGO_NET_OFFLINE=true" - "$1" >/dev/null
