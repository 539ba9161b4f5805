#!/usr/bin/env bash
# Checks twinrun on a device. It needs only CMake, a C++ compiler and PyTorch.
#
#   scripts/device_check.sh [cuda|cpu] [BUILD_DIR] [STAGE…]
#
# The stages, the most valuable first, each meant to take less than 8 minutes on a GPU machine:
#   build      into build-device-check/
#   twins      trains real twins, and checks each verdict
#   kernels    checks twinrun's kernels against PyTorch's, and reads their compiled code
#   sanitizer  runs them under compute-sanitizer
#   timings    prints the timing tables, then tries tensors of more than 2^31 elements
# Without a stage it runs them all or, with a BUILD_DIR, only `twins` and `kernels`.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "$0")")")
device=cuda build="" stages=()
for word in "$@"; do
    case $word in
        cuda | cpu) device=$word ;;
        build | twins | kernels | sanitizer | timings) stages+=("$word") ;;
        *) build=$word ;;
    esac
done
if [[ -n $build && ! -d $build ]]; then
    echo "Usage: $0 [cuda|cpu] [BUILD_DIR] [build|twins|kernels|sanitizer|timings…]" >&2
    exit 2
fi
if ((${#stages[@]} == 0)); then
    stages=(build twins kernels sanitizer timings)
    [[ -z $build ]] || stages=(twins kernels)
fi
build=${build:-$root/build-device-check}
check=$build/bin/twinrun-device-check

# The interpreter whose PyTorch the build is for.
python() { "$(<"$build/torch-python")" "$@"; }

is_simulated() { [[ $device == cuda && $("$build/bin/twinrun-train" --describe) == *Simulated* ]]; }

stage_build() {
    command -v ninja >/dev/null && export CMAKE_GENERATOR=Ninja
    cmake -S "$root" --preset device-check -B "$build"
    cmake --build "$build" --parallel "$(nproc)"
}

stage_twins() {
    python "$root/tests/device/twins.py" "$build" "$device"
}

stage_kernels() {
    "$check" fingerprints "$device"
    if is_simulated; then
        "$check" kernels "$device" 40
    else
        "$check" kernels "$device" 200
        "$check" large "$device"
    fi
    [[ $device == cpu ]] || python "$root/tests/device/compiled_code.py" "$build"
}

stage_sanitizer() {
    if is_simulated || [[ $device == cpu ]] || ! command -v compute-sanitizer >/dev/null; then
        echo "NOT SANITIZED: that takes a real GPU and compute-sanitizer. The same checks run without it."
        "$check" fingerprints "$device"
        "$check" kernels "$device" 8
        return
    fi
    local tool under
    for tool in memcheck racecheck synccheck; do
        # Without PyTorch's cache, a read past a tensor is a read past an allocation.
        under=(env PYTORCH_NO_CUDA_MEMORY_CACHING=1 compute-sanitizer --tool "$tool" --error-exitcode 1
            --kernel-name kns=twinrun_ --report-api-errors no)
        "${under[@]}" "$check" fingerprints "$device"
        # Only the fingerprint has shared memory and barriers.
        [[ $tool != memcheck ]] || "${under[@]}" "$check" kernels "$device" 8
    done
}

stage_timings() {
    "$check" benchmark "$device"
    if is_simulated; then
        python "$root/tests/device/recording_cost.py" "$build" resnet50_channels_last
    else
        [[ $device == cpu ]] || python "$root/tests/device/recording_cost.py" "$build"
        "$check" huge "$device"
    fi
}

for stage in "${stages[@]}"; do
    SECONDS=0
    "stage_$stage"
    echo "The stage $stage passed on $device$(is_simulated && echo ", simulated"), in $SECONDS s."
done
