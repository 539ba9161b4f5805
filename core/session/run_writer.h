#pragma once

#include "core/session/layout.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Where each tensor that is already in the file lies.
using StoredTensors = std::unordered_map<Hash, std::string>;

/// Writes one run's group.
class RunWriter {
public:
    explicit RunWriter(hdf5::Group group);

    void add(const Step& step, StoredTensors& stored);
    void finish(const RunOverview& overview);

private:
    class Links;

    void add_tensors(const Step& step, StoredTensors& stored) const;

    hdf5::Group group_;
    layout::TraceTables tables_;
    std::unordered_map<Symbol, hdf5::NameId> name_ids_;
    std::vector<std::string> names_;
};

}  // namespace twinrun
