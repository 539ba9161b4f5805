#pragma once

// A record is a struct that declares its stored members with TWINRUN_FIELD. That declaration is the
// only list of them: the journal, the session's tables, the digests and JSON all follow from it.
//
//     struct Example {
//         TWINRUN_RECORD(Example);
//         TWINRUN_FIELD(Hash, hash) = Hash::absent;
//         TWINRUN_FIELD(StepIndex, index, .column = "step") = 0;
//     };
//
// A new field may stand anywhere, and reads as its default from files that are older. Existing
// fields must keep their names, types and order, because stored digests depend on them.

#include <algorithm>
#include <concepts>
#include <string_view>
#include <utility>
#include <vector>

namespace twinrun {

/// How a file stores a field.
enum class Storage {
    column,
    flat,  ///< The field is a record, whose fields become columns of its parent.
    rare,  ///< Few ops have the field, so it gets its own table, which keeps the rows of ops short.
    by_hand,  ///< The file's reader and writer have code for it.
};

struct Field {
    std::string_view record;
    const char* member;
    const char* column = member;
    Storage storage = Storage::column;
};

/// The fields that a file lacks because it is older than they are.
class MissingFields {
public:
    void add(const Field& field) {
        if (!contains(field)) {
            fields_.push_back(&field);
        }
    }

    [[nodiscard]] bool contains(const Field& field) const {
        return !fields_.empty() && std::ranges::count(fields_, &field) > 0;
    }

private:
    std::vector<const Field*> fields_;
};

// C++20 cannot list a struct's members. So each field defines an overload for its line's distance
// from TWINRUN_RECORD, and `visit_fields` tries every distance in turn.

template <int Distance>
struct FieldLine {};

constexpr int most_lines_of_a_record = 64;

// NOLINTBEGIN(bugprone-macro-parentheses): types and member names cannot be put in parentheses.
#define TWINRUN_RECORD(Name)                               \
    static constexpr std::string_view record_name = #Name; \
    bool operator==(const Name&) const = default;          \
    static constexpr int record_line = __LINE__

#define TWINRUN_FIELD(Type, name, ...)                                                      \
    static_assert(__LINE__ - record_line < most_lines_of_a_record);                         \
    static constexpr Field name##_field{.record = record_name,                              \
                                        .member = #name __VA_OPT__(, ) __VA_ARGS__};        \
    static void visit_field(FieldLine<__LINE__ - record_line>, auto& record, auto& visit) { \
        visit.template operator()<name##_field>(record.name);                               \
    }                                                                                       \
    Type name
// NOLINTEND(bugprone-macro-parentheses)

template <class T>
concept Record = requires { T::record_name; };

/// Calls `visit`, a lambda of the form `[]<const Field& field>(auto& value)`, for each field in
/// order.
template <class Visit>
void visit_fields(Record auto& record, const Visit& visit) {
    const auto visit_line = [&](auto line) {
        if constexpr (requires { record.visit_field(line, record, visit); }) {
            record.visit_field(line, record, visit);
        }
    };
    [&]<int... Distance>(std::integer_sequence<int, Distance...> /*lines*/) {
        (visit_line(FieldLine<Distance>()), ...);
    }(std::make_integer_sequence<int, most_lines_of_a_record>());
}

template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

/// A number, an enum or an array of numbers, which files hold as its bytes.
template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> ||
                (std::is_aggregate_v<T> && std::is_arithmetic_v<typename T::value_type>);

}  // namespace twinrun
