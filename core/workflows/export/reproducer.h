#pragma once

#include <span>

#include "core/results/results.h"

namespace twinrun {

struct NamedFile {
    std::string name;
    std::string bytes;
};

/// A Python script that runs the explained op many times, and its inputs as .npy files. Nothing
/// that the session says reaches the script as code. Throws if the call cannot be written out.
std::vector<NamedFile> make_reproducer(const Results& results, const Explanation& explanation,
                                       std::span<const Tensor> inputs);

}  // namespace twinrun
