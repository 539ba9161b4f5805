#!/usr/bin/env bash
# Builds the server and viewer presets, and checks that each does without what it claims to.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
choose_python

# check PRESET FORBIDDEN PROGRAMS [CMAKE OPTION…]. The pattern is for the libraries' names.
check() {
    local preset=$1 forbidden=$2 expected=$3 folder=build-$1 built libraries
    shift 3
    # With the options that .ci/run builds with, every object comes out of ccache.
    cmake --preset "$preset" --log-level=WARNING --no-warn-unused-cli \
        -DTWINRUN_WERROR=ON -DTWINRUN_FOR_PACKAGE=ON "$@" >/dev/null
    cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" -- --quiet

    built=$(cd "$folder/bin" && echo *)
    [[ $built == "$expected" ]] || fail "The $preset preset built $built, and not $expected."
    # ldd shows what is loaded in the end, and Ninja what is linked in statically.
    libraries=$(ldd "$folder"/bin/* && ninja -C "$folder" -t commands programs)
    if grep --only-matching --extended-regexp "lib($forbidden)[^ ]*" <<<"$libraries"; then
        fail "The $preset preset must not link these libraries."
    fi
    "$folder/bin/twinrun" report resources/sample/sample.h5 >/dev/null || (($? == 1))
    say "The $preset preset has $built, and nothing of $forbidden."
}

# Each also has to configure on a machine that lacks those libraries.
check server 'Qt|QCustomPlot' 'twinrun twinrun-train' \
    "-DTWINRUN_PYTHON=$python" -DCMAKE_DISABLE_FIND_PACKAGE_Qt6=ON
check viewer 'torch|c10|cuda' 'twinrun twinrun-gui' -DTWINRUN_PYTHON=false
