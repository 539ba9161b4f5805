#include "core/trace/journal_format.h"

#include <map>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/trace/run.h"

namespace twinrun {
namespace {

using FieldsByName = std::map<std::string, const Field*>;

template <class T>
void collect_fields(const T& value, FieldsByName& fields) {
    if constexpr (List<T>) {
        collect_fields(typename T::value_type(), fields);
    } else if constexpr (Record<T>) {
        visit_fields(value, [&]<const Field & field>(const auto& member) {
            fields[std::string(field.record) + "." + field.member] = &field;
            collect_fields(member, fields);
        });
    }
}

FieldsByName journal_fields() {
    FieldsByName fields;
    collect_fields(RunInfo(), fields);
    collect_fields(Step(), fields);
    collect_fields(RunEnd(), fields);
    return fields;
}

}  // namespace

std::vector<std::string> journal_field_names() {
    return collect(journal_fields(), &FieldsByName::value_type::first);
}

std::optional<MissingFields> fields_missing_from(const std::vector<std::string>& names) {
    FieldsByName fields = journal_fields();
    if (!std::ranges::all_of(names, [&](const std::string& name) { return fields.erase(name); })) {
        return std::nullopt;
    }
    MissingFields missing;
    for (const auto& [name, field] : fields) {
        missing.add(*field);
    }
    return missing;
}

std::vector<std::string> first_field_names() {
    static constexpr auto records = std::to_array<std::pair<const char*, const char*>>(
        {{"FoundState", "key ops_before operand"},
         {"KernelChoice", "mode delegation"},
         {"LayerKey", "name role"},
         {"LayerRecord", "key ops_before operand dtype loss summary tensor"},
         {"OpRecord",
          "name site phase kernel scalars generator inputs outputs contested_cells "
          "contested_indices generator_id unordered rank on_side_thread signs switchable_part"},
         {"Operand", "hash layout buffer buffer_is_new fills_buffer"},
         {"RunEnd", "ending message"},
         {"RunInfo",
          "command settings schedule_seed planned_steps ranks world_size ranks_on_node kind"},
         {"Setting", "name value picks_kernels"},
         {"Site", "module source caller"},
         {"Step", "index is_tail ops layers found_state python_generator numpy_generator notes"},
         {"Summary", "norm nan_count infinity_count sketch"}});
    std::vector<std::string> names;
    for (const auto& [record, members] : records) {
        for (const std::string& member : split(members, ' ')) {
            names.push_back(record + ("." + member));
        }
    }
    return names;
}

}  // namespace twinrun
