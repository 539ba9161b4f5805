#!/usr/bin/env bash
# Checks twinrun on a device. It needs only CMake, a C++ compiler and PyTorch.
#
#   scripts/device_check.sh [cuda|cpu] [BUILD_DIR] [STAGE…]
#
# The stages, the most valuable first, each meant to take less than 8 minutes on a GPU machine:
#   build      into build-device-check/
#   twins      trains real twins, and checks each verdict
#   kernels    checks twinrun's kernels against PyTorch's, and reads their compiled code
#   portable   checks that the portable kernels give the kept hashes and the CPU's bits
#   sanitizer  runs them under compute-sanitizer
#   timings    prints the timing tables, then tries tensors of more than 2^31 elements
# Without a stage it runs them all or, with a BUILD_DIR, only `twins`, `kernels` and `portable`.
# A check that fails does not stop the later ones, and all failures are listed at the end.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
device=cuda build="" stages=()
for word in "$@"; do
    case $word in
        cuda | cpu) device=$word ;;
        build | twins | kernels | portable | sanitizer | timings) stages+=("$word") ;;
        *) build=$word ;;
    esac
done
if [[ -n $build && ! -d $build ]]; then
    echo "Usage: $0 [cuda|cpu] [BUILD_DIR] [build|twins|kernels|portable|sanitizer|timings…]" >&2
    exit 2
fi
if ((${#stages[@]} == 0)); then
    stages=(build twins kernels portable sanitizer timings)
    [[ -z $build ]] || stages=(twins kernels portable)
fi
build=${build:-$root/build-device-check}
check=$build/bin/twinrun-device-check

# The interpreter whose PyTorch the build is for.
python() { command "$(<"$build/torch-python")" "$@"; }

is_simulated() { [[ $device == cuda && $("$build/bin/twinrun-train" --describe) == *Simulated* ]]; }

stage_build() {
    command -v ninja >/dev/null && export CMAKE_GENERATOR=Ninja
    cmake -S "$root" --preset device-check -B "$build"
    cmake --build "$build" --parallel "$(nproc)"
}

failures=()

# attempt COMMAND… notes a failure, and goes on.
attempt() { "$@" || failures+=("$stage: $*"); }

# check_kernels CASES [LAUNCHER…]. An error in a CUDA kernel fails all later work in its process, so
# after a failure each op is checked again in a process of its own.
check_kernels() {
    local names name run=("${@:2}" "$check" kernels "$device" "$1")
    mapfile -t names < <("$check" names)
    "${run[@]}" "${names[@]}" && return
    failures+=("$stage: the kernels in one process")
    for name in "${names[@]}"; do
        attempt "${run[@]}" "$name"
    done
}

stage_twins() {
    attempt python "$root/tests/device/twins.py" "$build" "$device"
}

stage_kernels() {
    attempt "$check" fingerprints "$device"
    if is_simulated; then
        check_kernels 40
    else
        check_kernels 200
        attempt "$check" large "$device"
    fi
    [[ $device == cpu ]] || attempt python "$root/tests/device/compiled_code.py" "$build"
}

# portably COMMAND… runs it with the portable kernels.
portably() { PYTHONPATH=$build/lib/twinrun/python PYTHONDONTWRITEBYTECODE=1 TWINRUN_KERNELS=portable "$@"; }

stage_portable() {
    local reference options=()
    reference=$(mktemp)
    is_simulated && options=(--short)
    attempt portably python "$root/tests/device/portable_trainings.py" "$device" "${options[@]}"
    attempt python "$root/tests/device/portable_ops.py" "$reference"
    attempt portably python "$root/tests/device/portable_ops.py" "$reference" "$device"
    rm "$reference"
}

stage_sanitizer() {
    if is_simulated || [[ $device == cpu ]] || ! command -v compute-sanitizer >/dev/null; then
        echo "NOT SANITIZED: that takes a real GPU and compute-sanitizer. The same checks run without it."
        attempt "$check" fingerprints "$device"
        check_kernels 8
        return
    fi
    local tool under
    for tool in memcheck racecheck synccheck; do
        # Without PyTorch's cache, a read past a tensor is a read past an allocation.
        under=(env PYTORCH_NO_CUDA_MEMORY_CACHING=1 compute-sanitizer --tool "$tool" --error-exitcode 1
            --kernel-name kns=twinrun_ --report-api-errors no)
        attempt "${under[@]}" "$check" fingerprints "$device"
        attempt portably "${under[@]}" "$(<"$build/torch-python")" \
            "$root/tests/device/portable_trainings.py" "$device" --short resnet llama
        # The switchable kernels have no shared memory and no barriers.
        [[ $tool != memcheck ]] || check_kernels 8 "${under[@]}"
    done
}

stage_timings() {
    attempt "$check" benchmark "$device"
    if is_simulated; then
        attempt python "$root/tests/device/recording_cost.py" "$build" resnet50_channels_last
    else
        [[ $device == cpu ]] || attempt python "$root/tests/device/recording_cost.py" "$build"
        attempt python "$root/tests/device/portable_benchmark.py" "$build" "$device"
        attempt "$check" huge "$device"
    fi
}

for stage in "${stages[@]}"; do
    SECONDS=0 earlier=${#failures[@]} outcome=passed
    "stage_$stage"
    ((${#failures[@]} == earlier)) || outcome=FAILED
    echo "The stage $stage $outcome on $device$(is_simulated && echo ", simulated"), in $SECONDS s."
done
if ((${#failures[@]})); then
    printf 'FAILED  %s\n' "${failures[@]}"
    exit 1
fi
