#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "$0")")/scripts/setup.sh"

install_packages \
    libgtest-dev libgmock-dev python3-pytest python3-h5py hdf5-tools dataset-fashion-mnist \
    desktop-file-utils libboost-context-dev chromium chromium-driver python3-selenium \
    python3-markdown-it busybox-static python3-seccomp
build tests
cd "$root"
exec ctest --preset tests "$@"
