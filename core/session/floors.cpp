#include "core/session/floors.h"

#include "core/base/collect.h"
#include "core/session/group_fields.h"
#include "core/trace/digest.h"

namespace twinrun {

using namespace hdf5;

void write_rounding(const Group& root, const StoredRounding& rounding) {
    const Group group = root.create_group("rounding");
    const std::vector<LayerKey>& layers = rounding.floors.layers;
    group.write_strings("layer_names",
                        collect(layers, [](const LayerKey& key) { return key.name.text(); }),
                        {layers.size()});
    write_table(group, "layer_roles", collect(layers, &LayerKey::role));
    write_fields(group, rounding);
    group.set("digest", digest(rounding));
}

std::optional<StoredRounding> read_rounding(const Group& root) {
    if (!root.has("rounding")) {
        return std::nullopt;
    }
    const Group group = root.group("rounding");
    MissingFields missing;
    StoredRounding rounding;
    read_fields(group, rounding, missing);
    Floors& floors = rounding.floors;
    const auto names = group.dataset("layer_names").read_strings();
    const auto roles = read_table<Role>(group, "layer_roles", missing);
    require(names.size() == roles.size(), "its list of judged layers is incomplete");
    for (const std::string& name : names) {
        floors.layers.push_back({LayerName(Symbol(name)), roles[floors.layers.size()]});
    }
    require(digest(rounding, missing) == group.get<std::uint64_t>("digest") &&
                floors.growth.size() == floors.floor.size() &&
                std::ranges::is_sorted(floors.judged, {}, &JudgedLayer::step) &&
                std::ranges::all_of(floors.judged,
                                    [&](const JudgedLayer& judged) {
                                        return judged.layer < names.size() && judged.step >= 0;
                                    }),
            "its floors do not match their checksum");
    return rounding;
}

}  // namespace twinrun
