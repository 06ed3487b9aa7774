#!/usr/bin/env bash
# Compares libunstall's ABI with the committed baseline. New functions pass. At each release, and
# after a compatible change (a new enumerator, or a new field at the end of a struct that begins
# with its size), run this with --update and commit the result. No other change is allowed.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/setup scripts/packages/{command,bridge,ci-package}.txt
build="build-abi"

cc -std=c11 -Iinclude -fsyntax-only tests/cure/frozen_abi.c

# The baseline is of x86-64, with every back end. Without debug information types go unchecked.
cmake -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Debug -DUNSTALL_COMMAND=OFF -DUNSTALL_EXAMPLES=OFF \
    -DUNSTALL_TESTS=OFF -DUNSTALL_CUDA=OFF -DCMAKE_C_FLAGS="-ffile-prefix-map=$PWD/=" >/dev/null
cmake --build "$build" --target unstall >/dev/null
soname=$(readlink "$build/lib/libunstall.so")
baseline=packaging/abi/$soname.abi

abidw --headers-dir include/unstall --drop-private-types --exported-interfaces-only \
    --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed \
    --no-parameter-names --type-id-style hash --out-file "$build/current.abi" "$build/lib/$soname"

# --harmless: renaming a field keeps the layout, but breaks a program's source.
if [[ ${1:-} == --update ]]; then
    cp "$build/current.abi" "$baseline"
elif abidiff --harmless --no-added-syms "$baseline" "$build/current.abi"; then
    echo "$soname matches its baseline."
else
    echo "$soname differs from $baseline. See the top of $0." >&2
    exit 1
fi
