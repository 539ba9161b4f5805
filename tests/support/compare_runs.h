#pragma once

#include <filesystem>

#include "core/analysis/comparer.h"
#include "core/trace/journal_reader.h"
#include "tests/support/fake_run.h"

namespace twinrun::test {

inline Report compare(const FakeRun& a, const FakeRun& b, const RunEnd& end_of_b = {}) {
    const auto step_of = [](const FakeRun& run, std::size_t index) {
        return index < run.steps.size() ? std::optional(run.steps[index]) : std::nullopt;
    };
    Comparer comparer(a.info, b.info);
    for (std::size_t index = 0; index <= std::max(a.steps.size(), b.steps.size()); ++index) {
        comparer.add(step_of(a, index), step_of(b, index));
    }
    return comparer.report({}, end_of_b);
}

inline Report compare_journals(const std::filesystem::path& path_a,
                               const std::filesystem::path& path_b) {
    JournalReader a(path_a);
    JournalReader b(path_b);
    Comparer comparer(a.info(), b.info());
    for (bool more = true; more;) {
        const auto step_a = a.next();
        const auto step_b = b.next();
        comparer.add(step_a, step_b);
        more = step_a || step_b;
    }
    return comparer.report(a.end(), b.end());
}

}  // namespace twinrun::test
