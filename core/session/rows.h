#pragma once

// Turns a record into a row of an HDF5 table and back, by its list of fields. A row is its columns'
// bytes without padding, so HDF5 has nothing to convert unless the file is of an older layout.

#include <cstring>
#include <span>

#include "core/session/hdf5_types.h"

namespace twinrun::hdf5 {

/// A row of the run's table of names.
enum class NameId : std::uint32_t {};

/// Some rows of another table.
struct Slice {
    TWINRUN_RECORD(Slice);
    TWINRUN_FIELD(std::uint64_t, first) = 0;
    TWINRUN_FIELD(std::uint64_t, count) = 0;
};

/// A step's sketches are in a table of their own, since layers have none in a brief step. The
/// number counts from 1 within the step, and 0 stands for a sketch of zeros.
enum class SketchNumber : std::uint32_t {};

/// The column of a step that finds its sketches.
struct SketchesOfStep {
    TWINRUN_RECORD(SketchesOfStep);
    TWINRUN_FIELD(Slice, sketch_sums);

    /// Formats 1 and 2 lack the column, and hold each sketch in its row.
    static bool are_in_rows(const MissingFields& missing) {
        return missing.contains(sketch_sums_field);
    }
};

template <class T>
auto cell_for() {
    if constexpr (Named<T>) {  // NOLINT(bugprone-branch-clone): the branches differ in their types.
        return NameId();
    } else if constexpr (std::same_as<T, bool>) {
        return Flag();
    } else if constexpr (std::same_as<T, std::vector<Operand>>) {
        return std::uint32_t();  // Only their number: a step's operands follow each other in order.
    } else if constexpr (std::same_as<T, Sketch>) {
        return SketchNumber();
    } else if constexpr (List<T>) {
        return Slice();
    } else if constexpr (std::same_as<T, std::shared_ptr<const Tensor>>) {
        return std::uint64_t();  // Its digest, or 0 for none.
    } else {
        return T();
    }
}

/// The type that a row stores for a `T`. If it is not `T` itself, the `links` object of the writer
/// or reader converts between the two, with `to_cell` and `from_cell`.
template <class T>
using CellFor = decltype(cell_for<T>());

/// Picks the fields of a record that a table holds: the rare ones, or all others.
enum class Columns { common, rare };

constexpr bool holds(Columns columns, const Field& field) {
    return field.storage != Storage::by_hand &&
           (field.storage == Storage::rare) == (columns == Columns::rare);
}

/// Builds the type of a row. Given a file's stored type, it leaves out the fields that the file
/// lacks, and notes them as missing.
class RowType {
public:
    RowType(std::optional<Handle> stored, MissingFields& missing)
        : stored_(std::move(stored)), missing_(&missing) {}

    template <Columns Which = Columns::common>
    void add(const Record auto& record) {
        visit_fields(record, [this]<const Field & field, class T>(const T& value) {
            if constexpr (holds(Which, field) && field.storage == Storage::flat) {
                this->add(value);
            } else if constexpr (holds(Which, field) && std::same_as<T, Sketch>) {
                SketchesOfStep::are_in_rows(*missing_) ? this->add_column<Sketch>(field)
                                                       : this->add_column<SketchNumber>(field);
            } else if constexpr (holds(Which, field)) {
                this->add_column<CellFor<T>>(field);
            }
        });
    }

    /// Throws if the stored type has columns that no field accounts for.
    [[nodiscard]] Handle finish() const;

private:
    template <class Cell>
    void add_column(const Field& field) {
        if (auto stored = stored_column(field); stored_ && !stored) {
            missing_->add(field);
        } else if constexpr (Record<Cell>) {
            RowType nested(std::move(stored), *missing_);
            nested.add(Cell());
            columns_.emplace_back(field.column, nested.finish());
        } else {
            columns_.emplace_back(field.column, type_of<Cell>());
        }
    }

    [[nodiscard]] std::optional<Handle> stored_column(const Field& field) const;

    std::optional<Handle> stored_;
    MissingFields* missing_;
    std::vector<std::pair<const char*, Handle>> columns_;
};

using Bytes = std::vector<std::byte>;

template <Columns Which = Columns::common, class T>
void pack(const T& value, Bytes& row, auto& links, const char* column = nullptr) {
    if constexpr (Record<T>) {
        visit_fields(value, [&]<const Field & field>(const auto& member) {
            if constexpr (holds(Which, field)) {
                pack(member, row, links, field.column);
            }
        });
    } else if constexpr (Plain<T> && !std::same_as<T, Sketch>) {
        const auto bytes = std::as_bytes(std::span(&value, 1));
        row.insert(row.end(), bytes.begin(), bytes.end());
    } else {
        const CellFor<T> cell = links.to_cell(value, column);
        pack(cell, row, links);
    }
}

/// Rows that were read, and are unpacked one after the other.
class Rows {
public:
    Rows(Bytes bytes, std::size_t count, const MissingFields& missing)
        : bytes_(std::move(bytes)), count_(count), missing_(&missing) {}

    [[nodiscard]] bool has_more() const { return next_ < bytes_.size(); }

    template <Columns Which = Columns::common, class T>
    void unpack(T& value, auto& links, const char* column = nullptr) {
        if constexpr (Record<T>) {
            visit_fields(value, [&]<const Field & field>(auto& member) {
                if constexpr (holds(Which, field)) {
                    if (!missing_->contains(field)) {
                        this->unpack(member, links, field.column);
                    }
                }
            });
        } else if constexpr (std::same_as<T, bool>) {
            value = take<Flag>() == Flag::yes;
        } else if constexpr (std::same_as<T, Sketch>) {
            value = SketchesOfStep::are_in_rows(*missing_) ? take<Sketch>()
                                                           : links.sketch(take<SketchNumber>());
        } else if constexpr (Plain<T>) {
            value = take<T>();
        } else {
            CellFor<T> cell{};
            unpack(cell, links);
            links.from_cell(cell, value, column);
        }
    }

    template <class T>
    std::vector<T> unpack_all(auto& links) {
        std::vector<T> values;
        values.reserve(count_);
        while (has_more()) {
            unpack(values.emplace_back(), links);
        }
        return values;
    }

private:
    template <class T>
    T take() {
        require(sizeof(T) <= bytes_.size() - next_, "a table has too few rows");
        T value{};
        std::memcpy(&value, &bytes_[next_], sizeof(T));
        next_ += sizeof(T);
        if constexpr (requires { names_of(value); }) {
            require(is_known(value), "a table holds an unknown value");
        }
        return value;
    }

    Bytes bytes_;
    std::size_t count_;
    std::size_t next_ = 0;
    const MissingFields* missing_;
};

}  // namespace twinrun::hdf5
