#!/usr/bin/env bash
# Builds dist/twinrun-….whl, which holds all that it needs but PyTorch. Its probe is for the PyTorch
# that ./run.sh would use.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$(readlink -f "$0")")/setup.sh"
tools=${XDG_CACHE_HOME:-$HOME/.cache}/twinrun/wheel-tools
# These are compiled into the program, so they leave no library of their own in the wheel.
compiled_in=(libhdf5-dev libcli11-dev nlohmann-json3-dev libprotozero-dev libjs-dygraphs)

# The Debian packages that the unpacked wheel has code from.
packages_in() {
    local library
    printf '%s\n' "${compiled_in[@]}"
    dpkg-query --search /usr/include/boost/version.hpp | cut -d: -f1
    for library in "$1"/twinrun.libs/*; do
        # auditwheel has put a hash into the name.
        dpkg-query --search "*/$(basename "$library" | sed -E 's/-[0-9a-f]{8}\././')" | cut -d: -f1
    done
}

# add_notices UNPACKED copies those packages' notices, and the licences that such notices point to.
add_notices() {
    local folder package
    folder=$(echo "$1"/twinrun-*.dist-info)/licenses
    mkdir -p "$folder"
    cp --recursive --dereference /usr/share/common-licenses "$folder"
    echo "This wheel has code from these packages, unchanged. The sources of each come with:" >"$folder/README"
    for package in $(packages_in "$1" | sort -u); do
        cp "/usr/share/doc/$package/copyright" "$folder/$package.txt"
        dpkg-query --show --showformat='${Package}: apt-get source ${source:Package}=${source:Version}\n' \
            "$package" >>"$folder/README"
    done
}

command -v dpkg-query >/dev/null || fail "The wheel takes its notices from Debian's or Ubuntu's packages."
install_only "${build_packages[@]}"
[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
"$tools/bin/python" -m pip install --quiet --requirement "$root/scripts/wheel-requirements.txt"
choose_python
PATH=$tools/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# HDF5's shared library would bring along curl and 25 more, for a driver that twinrun never uses.
hdf5=/usr/lib/$(g++ -print-multiarch)/libhdf5_serial.a
TWINRUN_WITH_TORCH=ON python -m pip wheel --verbose --no-deps --no-build-isolation --wheel-dir "$scratch/plain" \
    -C "cmake.define.TWINRUN_PYTHON=$python" -C "cmake.define.HDF5_C_LIBRARY_hdf5=$hdf5" "$root"
# The probe must share LibTorch and OpenMP with the program that it is loaded into.
auditwheel repair --exclude 'libtorch*.so' --exclude 'libc10*.so' --exclude libgomp.so.1 \
    --wheel-dir "$scratch/bundled" "$scratch"/plain/*.whl
wheel unpack --dest "$scratch/unpacked" "$scratch"/bundled/*.whl
add_notices "$scratch"/unpacked/*
mkdir -p "$root/dist"
wheel pack --dest-dir "$root/dist" "$scratch"/unpacked/*
