#pragma once

#include "core/trace/symbol.h"

namespace twinrun {

/// A process's number in a distributed run.
using Rank = std::int32_t;
constexpr Rank no_rank = -1;

struct LayerNameParts {
    std::string name;  ///< Of a module, a parameter or a loss.
    int call = 1;      ///< Counts the module's calls within a step.
    int output = 0;    ///< The tensor's place among those that the call returned.
    Rank rank = no_rank;

    /// As in "rank1/attention#2[1]". Parts that have their default value are left out.
    [[nodiscard]] std::string text() const;
    static LayerNameParts parse(std::string_view text);
};

using LayerName = Interned<LayerNameParts>;

/// Appends the call and output numbers, even if the module's name already ends like "#2".
inline LayerName numbered(LayerName name, int call, int output = 0) {
    return LayerName(Symbol(LayerNameParts{name.text(), call, output}.text()));
}

}  // namespace twinrun
