#include "core/session/table.h"

namespace twinrun::hdf5 {

Rows Table::read(Slice rows, const MissingFields& missing) const {
    if (rows.count == 0) {
        return {{}, 0, missing};
    }
    const bool is_next = std::exchange(next_row_, rows.first + rows.count) == rows.first;
    const std::uint64_t rows_in_a_block = block_bytes / row_bytes_;
    if (!is_next || rows.count >= rows_in_a_block || rows.first + rows.count > stored_rows_ ||
        rows.first >= stored_rows_) {
        return {dataset_.read_rows<std::byte>(type_, rows.first, rows.count), rows.count, missing};
    }
    if (rows.first < first_row_of_block_ ||
        next_row_ > first_row_of_block_ + block_.size() / row_bytes_) {
        block_ = dataset_.read_rows<std::byte>(
            type_, rows.first, std::min(rows_in_a_block, stored_rows_ - rows.first));
        first_row_of_block_ = rows.first;
    }
    const auto wanted = std::span(block_).subspan((rows.first - first_row_of_block_) * row_bytes_,
                                                  rows.count * row_bytes_);
    return {{wanted.begin(), wanted.end()}, rows.count, missing};
}

}  // namespace twinrun::hdf5
