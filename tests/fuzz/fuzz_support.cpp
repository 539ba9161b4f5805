#include "tests/fuzz/fuzz_support.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "core/logs/compare/log_comparison.h"
#include "core/logs/log_formats.h"
#include "core/logs/read_logs.h"
#include "core/tensors/checkpoints/checkpoint.h"
#include "core/tensors/checkpoints/tensor_records.h"

namespace twinrun::fuzz {

void require(bool holds, const char* what) {
    if (!holds) {
        std::cerr << "Broken promise: " << what << '\n';
        std::abort();
    }
}

std::filesystem::path as_file(std::string_view bytes) {
    static const int descriptor = memfd_create("input", 0);
    require(ftruncate(descriptor, 0) == 0 &&
                pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
            "the input can be written");
    return "/proc/self/fd/" + std::to_string(descriptor);
}

void check_log(LogTable table) {
    std::vector<RunOverview> runs = runs_in(std::move(table), "input");
    require(runs.size() == 1 || runs.size() == 2, "one run or two");
    for (RunOverview& run : runs) {
        for (const ScalarSeries& series : run.losses) {
            require(!series.steps.empty() && series.steps.size() == series.values.size(),
                    "a step for each value");
            require(std::ranges::adjacent_find(series.steps, std::greater_equal()) ==
                        series.steps.end(),
                    "rising steps");
            require(run.steps >= std::ssize(series.steps), "all steps are counted");
        }
        RunOverview twin = run;
        require(compare_logs(run, twin, {}).report.verdict != Verdict::diverged,
                "a log equals itself");
    }
    if (runs.size() == 2) {
        compare_logs(runs.front(), runs.back(), {});
    }
}

void check_checkpoint(std::string_view bytes) {
    // A view may repeat its values up to a GiB, and reading that would only slow the search.
    std::uint64_t room = 1 << 20;
    for (const StoredTensor& stored : list_checkpoint(as_file(bytes))) {
        if (stored.kind >= StoredKind::skipped || stored.values.size() > room) {
            continue;
        }
        room -= stored.values.size();
        const LayerRecord layer = to_layer(stored, {});
        require(layer.operand.hash > Hash::unread, "a hash of its own");
        const auto tensor = read_in_full(stored);
        require(!tensor || tensor->dtype == layer.dtype, "one type for the record and the values");
    }
}

}  // namespace twinrun::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    try {
        twinrun::fuzz::read_input({reinterpret_cast<const char*>(data), size});
    } catch (const twinrun::Error& error) {
        twinrun::fuzz::require(*error.what() != '\0', "a message for each refusal");
    }
    return 0;
}
