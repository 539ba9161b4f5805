#include "core/session/layout.h"

#include "core/base/text.h"

namespace twinrun::layout {

using hdf5::Columns;
using hdf5::Table;

std::string run_name(std::size_t run) {
    return run == 0 ? "a" : "b";
}

std::string escaped(const std::string& name) {
    if (name.empty() || name == ".") {
        return name.empty() ? "%" : "%2E";
    }
    const auto replaced = [](const std::string& text, char special, const char* escape) {
        return join(split(text, special), escape);
    };
    return replaced(replaced(replaced(name, '%', "%25"), '/', "%2F"), '\0', "%00");
}

std::string TensorPaths::next(const LayerKey& key) {
    const int occurrence = ++seen_[key];
    return "tensors/" + escaped(key.name.text()) + "/" + name_of(key.role) + "/" +
           std::to_string(step_) + (occurrence == 1 ? "" : "-" + std::to_string(occurrence));
}

template <Columns Which, class T, class... Extra>
void TraceTables::add(const hdf5::Group& run, const char* name, MissingFields* missing) {
    const std::string path = std::string("trace/") + name;
    const bool is_new =
        tables_
            .emplace(name, missing == nullptr
                               ? Table::create<Which, T, Extra...>(run, path)
                               : Table::open<Which, T, Extra...>(run, path, *missing))
            .second;
    hdf5::require(is_new, "two lists have one name");
}

void TraceTables::add_lists_of(const auto& record, const hdf5::Group& run, MissingFields* missing) {
    visit_fields(record, [&]<const Field & field, class T>(const T& value) {
        if constexpr (Record<T>) {
            add_lists_of(value, run, missing);
        } else if constexpr (std::same_as<hdf5::CellFor<T>, hdf5::Slice>) {
            using Item = T::value_type;
            if (missing == nullptr || !missing->contains(field)) {
                add<Columns::common, Item>(run, field.column, missing);
                if constexpr (Record<Item>) {
                    add_lists_of(Item(), run, missing);
                }
            }
        }
    });
}

TraceTables::TraceTables(const hdf5::Group& run, MissingFields* missing) {
    add<Columns::common, Step, StepIndexRow, hdf5::SketchesOfStep>(run, "steps", missing);
    if (missing == nullptr || !hdf5::SketchesOfStep::are_in_rows(*missing)) {
        add<Columns::common, double>(run, "sketch_sums", missing);
    }
    add<Columns::common, Operand>(run, "operands", missing);
    add<Columns::rare, OpRecord, RareFieldsOwner>(run, "rare_fields", missing);
    add_lists_of(Step(), run, missing);
}

void TraceTables::flush() {
    for (auto& [name, table] : tables_) {
        table.flush();
    }
}

void TraceTables::flush_large_ones() {
    for (auto& [name, table] : tables_) {
        table.flush_if_large();
    }
}

}  // namespace twinrun::layout
