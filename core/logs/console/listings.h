#pragma once

#include "core/logs/console/console_row.h"

namespace twinrun {

/// Recognises the Python source and the tables of `nvidia-smi` that programs copy into their logs.
class Listings {
public:
    /// Takes each line in turn, with what its fields would mean if it were not code.
    bool contain(std::string_view line, const LineContent& content);

private:
    bool is_in_source_ = false;
    bool is_in_docstring_ = false;
    std::size_t table_width_ = 0;
};

}  // namespace twinrun
