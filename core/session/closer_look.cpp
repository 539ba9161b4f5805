#include "core/session/closer_look.h"

#include "core/session/group_fields.h"
#include "core/session/layout.h"
#include "core/session/trial_groups.h"
#include "core/trace/digest.h"

namespace twinrun {
namespace {

constexpr const char* group_name = "closer_look";

struct KeptRow {
    TWINRUN_RECORD(KeptRow);
    TWINRUN_FIELD(KeptTensor, kept, .storage = Storage::flat);
    TWINRUN_FIELD(DType, dtype) = DType::other;
    TWINRUN_FIELD(std::uint64_t, digest) = 0;
};

std::string path_of(const KeptTensor& kept) {
    return layout::run_name(static_cast<std::size_t>(kept.run)) + "/" + name_of(kept.kind) + "/" +
           std::to_string(kept.number);
}

}  // namespace

void write_closer_look(const hdf5::Group& root, const std::string& json,
                       std::span<const KeptTensor> tensors) {
    const hdf5::Group group = create_report_group(root, group_name, json);
    std::vector<KeptRow> rows;
    std::unordered_map<std::uint64_t, std::string> written;
    for (const KeptTensor& kept : tensors) {
        rows.push_back({kept, kept.tensor->dtype, digest(*kept.tensor)});
        const auto [first, is_new] =
            written.try_emplace(rows.back().digest, group.path() + "/" + path_of(kept));
        if (is_new) {
            group.write_tensor(path_of(kept), *kept.tensor);
        } else {
            group.link(path_of(kept), first->second);
        }
    }
    write_table(group, "tensor_list", rows);
}

std::string read_closer_look(const hdf5::Group& root) {
    return read_report_of(root, group_name);
}

std::optional<KeptTensor> read_kept_layer(const hdf5::Group& root, Side run, std::size_t record) {
    if (!root.has(group_name)) {
        return std::nullopt;
    }
    const hdf5::Group group = root.group(group_name);
    MissingFields missing;
    for (auto [kept, dtype, expected] : hdf5::read_table<KeptRow>(group, "tensor_list", missing)) {
        if (kept.run == run && kept.kind == KeptKind::layers && kept.number == record) {
            kept.tensor =
                std::make_shared<Tensor>(group.read_tensor(path_of(kept), dtype, expected));
            return kept;
        }
    }
    return std::nullopt;
}

}  // namespace twinrun
