#include "core/session/rows.h"

namespace twinrun::hdf5 {

std::optional<Handle> RowType::stored_column(const Field& field) const {
    const int index = stored_ && H5Tget_class(**stored_) == H5T_COMPOUND
                          ? H5Tget_member_index(**stored_, field.column)
                          : -1;
    return stored_ && index >= 0 ? std::optional(Handle(H5Tget_member_type(**stored_, index)))
                                 : std::nullopt;
}

Handle RowType::finish() const {
    require(!columns_.empty(), "a table has the wrong type");
    if (stored_ && H5Tget_nmembers(**stored_) > std::ssize(columns_)) {
        throw UnknownColumns();
    }
    std::size_t size = 0;
    for (const auto& [name, type] : columns_) {
        size += H5Tget_size(*type);
    }
    Handle row(H5Tcreate(H5T_COMPOUND, size));
    for (std::size_t offset = 0; const auto& [name, type] : columns_) {
        check(H5Tinsert(*row, name, offset, *type));
        offset += H5Tget_size(*type);
    }
    return row;
}

}  // namespace twinrun::hdf5
