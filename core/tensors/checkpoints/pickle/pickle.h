#pragma once

// A pickle is a program for a stack machine, whose instructions may import and call anything. This
// reader carries out only those that build plain data. For the others it makes a value that says
// what would have been called with what, so nothing in a file is ever run.

#include <deque>
#include <vector>

#include "core/base/import_limits.h"
#include "core/tensors/checkpoints/byte_source.h"

namespace twinrun::pickle {

enum class Kind : std::uint8_t {
    none,
    boolean,
    integer,
    big_integer,  ///< Its text is little-endian two's complement.
    real,
    text,
    bytes,
    list,  ///< Or a tuple.
    set,
    dict,
    global,      ///< Its text is a name such as "torch.FloatStorage".
    call,        ///< Its text names the function or the class.
    persistent,  ///< Stands for something outside the pickle, which its argument identifies.
};

/// Values point to each other, and may do so in circles.
struct Value {
    Kind kind = Kind::none;
    bool has_keys = false;   ///< The items are keys and values in turn.
    std::uint64_t bits = 0;  ///< Of a boolean, an integer or a real.
    std::shared_ptr<const std::string> held_text;
    std::vector<const Value*> items;  ///< A call has these too, if it makes a dict or a list.
    const Value* arguments = nullptr;
    const Value* state = nullptr;  ///< What `__setstate__` would get.

    [[nodiscard]] std::string_view text() const {
        return held_text ? std::string_view(*held_text) : std::string_view();
    }
};

/// Owns the values of the pickles that it has read.
class Reader {
public:
    /// `file` is the name for error messages.
    Reader(const ByteSource& source, std::string file,
           std::size_t most_values = limits::pickle_values);

    /// Reads the next pickle, of protocol 2 to 5.
    const Value& next();

    /// Where the last pickle ended.
    [[nodiscard]] std::uint64_t offset() const { return offset_; }

    [[nodiscard]] const std::deque<Value>& all_values() const { return values_; }

private:
    class Machine;

    /// The result is valid until the next call.
    std::string_view take(std::size_t count);
    std::string take_text(std::uint64_t count);

    ReadAt read_;
    std::uint64_t size_;
    std::string file_;
    std::size_t most_values_;
    std::uint64_t offset_ = 0;
    std::string buffer_;
    std::uint64_t buffer_offset_ = 0;
    std::deque<Value> values_;
};

[[noreturn]] void throw_damaged(const std::string& file, const std::string& cause);

/// As in "a.pt has more than the 200 levels of nesting that a checkpoint may have".
[[noreturn]] void throw_beyond(const std::string& file, std::uint64_t limit, const char* what);

}  // namespace twinrun::pickle
