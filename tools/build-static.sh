#!/usr/bin/env bash
# Makes one executable that needs no library: build/static/coretriage-ARCH.
# Usage: tools/build-static.sh [x86_64] [aarch64]   (default: both; one that is not this machine's is cross-compiled)
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

# Unpacks another architecture's packages into a folder, with package lists of its own: the system is left alone.
unpack_libraries() {
  local debian_arch=$1 folder=$2 deb
  local apt=(apt-get -qq -o "APT::Architecture=$debian_arch" -o "APT::Architectures=$debian_arch"
    -o "Dir::State::Lists=$folder/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$folder/cache"
    -o "APT::Sandbox::User=$(id -un)")
  [ ! -e "$folder/complete" ] || return 0
  mkdir -p "$folder/lists/partial" "$folder/cache/archives/partial"
  "${apt[@]}" update
  (cd "$folder" && "${apt[@]}" download "${libraries[@]}")
  for deb in "$folder"/*.deb; do dpkg -x "$deb" "$folder"; done
  touch "$folder/complete"
}

build_static() {
  local arch=$1 folder=$root/build/static/$1 triple=$1-linux-gnu debian_arch cross=()
  case $arch in
    x86_64) debian_arch=amd64 ;;
    aarch64) debian_arch=arm64 ;;
    *) echo "$0: no architecture $arch; there are x86_64 and aarch64" >&2 && exit 2 ;;
  esac
  if [ "$arch" != "$(uname -m)" ]; then
    install_missing "g++-${triple//_/-}"
    unpack_libraries "$debian_arch" "$folder/libraries"
    cross=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$arch" -DCMAKE_CXX_COMPILER="$triple-g++"
      -DCMAKE_LIBRARY_PATH="$folder/libraries/usr/lib/$triple"
      -DCMAKE_CXX_FLAGS="-Wno-psabi -isystem $folder/libraries/usr/include -isystem $folder/libraries/usr/include/$triple")
  fi
  configure "$folder" -DCORETRIAGE_STATIC=ON "${cross[@]}"
  cmake --build "$folder" --parallel "$(nproc)"
  "$triple-strip" -o "$root/build/static/coretriage-$arch" "$folder/coretriage"
  echo "Made build/static/coretriage-$arch"
}

install_missing "${build_packages[@]}"
[ $# -gt 0 ] || set -- x86_64 aarch64
for arch in "$@"; do build_static "$arch"; done
