# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
torch_version=2.14.1
venv=${TWINRUN_VENV:-$root/.venv}

build_packages=(
    g++ cmake ninja-build ccache python3 python3-venv zlib1g-dev libhdf5-dev libcli11-dev libfmt-dev
    nlohmann-json3-dev libsimdjson-dev libzip-dev libprotozero-dev libcsv-dev libboost-dev
    libjs-dygraphs libseccomp-dev libre2-dev pkgconf
)
window_packages=(qt6-base-dev qt6-svg-dev qt6-qpa-plugins libqcustomplot-dev libgl-dev fonts-dejavu-core)

say() { echo "twinrun: $*" >&2; }

fail() {
    say "$*"
    exit 2
}

# Ubuntu 22.04 has QCustomPlot only for Qt 5.
can_have_window() {
    [[ $(sed -n 's/^\(UBUNTU\|VERSION\)_CODENAME=//p' /etc/os-release 2>/dev/null) != *jammy* ]]
}

# install_packages [PACKAGE…] installs what the build needs, and these.
install_packages() {
    if can_have_window; then
        set -- "${window_packages[@]}" "$@"
    fi
    install_only "${build_packages[@]}" "$@"
}

install_only() {
    if ! command -v dpkg-query >/dev/null; then
        [[ -d $root/build ]] || say "This is not Debian or Ubuntu; install the equivalents of: $*"
        return
    fi
    local package installed missing=() as_root=()
    installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package in "$@"; do
        [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        command -v sudo >/dev/null || fail "Have root run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing packages${as_root:+, with sudo}: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 || say "Going on with the package lists as they are."
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
        fail "apt-get could not install: ${missing[*]}"
}

locate_torch() { "$1" "$root/python/twinrun/pytorch.py"; }

# An interrupted installation can leave a torch folder that looks whole.
has_torch() { [[ ! -e $1/installing ]] && locate_torch "$1/bin/python" &>/dev/null; }

# install_torch FOLDER VERSION makes a virtual environment with that PyTorch, unless it is there.
install_torch() {
    has_torch "$1" && return
    python3 -m venv "$1" || fail "Could not make $1."
    (($(df --block-size=1G --output=avail "$1" | tail -1) >= 8)) ||
        fail "PyTorch needs 8 GB free in $1; set TWINRUN_VENV to a folder on another disk."
    say "Installing PyTorch $2 into $1 (about 6 GB)."
    touch "$1/installing"
    "$1/bin/python" -m pip install --ignore-installed "torch==$2" numpy >&2 ||
        fail "Could not install PyTorch; set TWINRUN_PYTHON to a Python that has it."
    rm "$1/installing"
}

# Sets `python` to the interpreter whose PyTorch to use, and `torch` to where and what that is.
# If there is none, it runs its arguments as a command, and then installs PyTorch.
choose_python() {
    if [[ -n ${TWINRUN_PYTHON:-} ]]; then
        python=$(command -v "$TWINRUN_PYTHON") || fail "TWINRUN_PYTHON: there is no $TWINRUN_PYTHON."
        [[ $python == /* ]] || python=$PWD/$python
        torch=$(locate_torch "$python") || fail "Point TWINRUN_PYTHON at another Python, or unset it."
        return
    fi
    python=$(command -v python3) && torch=$(locate_torch "$python" 2>/dev/null) && return
    python=$venv/bin/python
    has_torch "$venv" || "$@"
    install_torch "$venv" "$torch_version"
    torch=$(locate_torch "$python")
}

# configure_and_build PRESET STATE [CMAKE OPTION…] configures only if STATE has changed.
configure_and_build() (
    local preset=$1 state=$2 stamp=build/configured-$1
    shift 2
    cd "$root" || exit
    if [[ ! -e build/build.ninja || $(cat "$stamp" 2>/dev/null) != "$state" ]]; then
        if ! can_have_window; then
            say "Building without the window, as this system has no QCustomPlot for Qt 6."
            set -- "$@" -DTWINRUN_WITH_GUI=OFF
        fi
        rm -f build/configured-*
        cmake --preset "$preset" "$@" >&2 || fail "CMake could not configure."
        echo "$state" >"$stamp"
    fi
    set -o pipefail
    cmake --build --preset "$preset" --parallel "$(nproc)" |
        sed -u '/^ninja: no work/d; /Re-checking globbed/d' >&2 || fail "The build failed."
)

# build PRESET. Silent when there is nothing to do; standard output stays the program's.
build() {
    local python torch
    # What needs no PyTorch is built before that is downloaded, so that a failure comes early.
    choose_python configure_and_build "$1" "no PyTorch" -DTWINRUN_WITH_TORCH=OFF
    configure_and_build "$1" "$python $torch" -DTWINRUN_WITH_TORCH=ON "-DTWINRUN_PYTHON=$python"
}
