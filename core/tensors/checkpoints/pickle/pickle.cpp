#include "core/tensors/checkpoints/pickle/pickle.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/base/import_limits.h"

namespace twinrun::pickle {
namespace {

/// With the names that Python's pickletools gives them.
enum class Opcode : std::uint8_t {
    mark = '(',
    empty_tuple = ')',
    stop = '.',
    pop = '0',
    pop_mark = '1',
    binbytes = 'B',
    short_binbytes = 'C',
    binfloat = 'G',
    binint = 'J',
    binint1 = 'K',
    binint2 = 'M',
    none = 'N',
    binpersid = 'Q',
    reduce = 'R',
    binstring = 'T',
    short_binstring = 'U',
    binunicode = 'X',
    empty_list = ']',
    append = 'a',
    build = 'b',
    global = 'c',
    appends = 'e',
    binget = 'h',
    long_binget = 'j',
    binput = 'q',
    long_binput = 'r',
    setitem = 's',
    tuple = 't',
    setitems = 'u',
    empty_dict = '}',
    proto = 0x80,
    newobj = 0x81,
    tuple1 = 0x85,
    tuple2 = 0x86,
    tuple3 = 0x87,
    newtrue = 0x88,
    newfalse = 0x89,
    long1 = 0x8a,
    long4 = 0x8b,
    short_binunicode = 0x8c,
    binunicode8 = 0x8d,
    binbytes8 = 0x8e,
    empty_set = 0x8f,
    additems = 0x90,
    frozenset = 0x91,
    newobj_ex = 0x92,
    stack_global = 0x93,
    memoize = 0x94,
    frame = 0x95,
    bytearray8 = 0x96
};

constexpr std::size_t longest_name = 1024;

}  // namespace

void throw_damaged(const std::string& file, const std::string& cause) {
    throw Error(file + " cannot be read as a checkpoint, because " + cause +
                ": copy or save it again.");
}

void throw_beyond(const std::string& file, std::uint64_t limit, const char* what) {
    throw Error(file + " has more than the " + std::to_string(limit) + " " + what +
                " that a checkpoint may have: save its tensors alone, as in a state_dict.");
}

class Reader::Machine {
public:
    explicit Machine(Reader& reader) : reader_(reader) {}

    const Value& run() {
        // A value takes at most four instructions: to make, to remember, to mark and to add it.
        for (std::size_t count = 0; count < 4 * reader_.most_values_; ++count) {
            const auto opcode = static_cast<Opcode>(number(1));
            if (opcode == Opcode::stop) {
                return pop();
            }
            if (!push_atom(opcode) && !fill_container(opcode) && !note_call(opcode) &&
                !keep_house(opcode)) {
                fail("its pickle has the instruction " + std::to_string(static_cast<int>(opcode)) +
                     ", which torch.save does not write");
            }
        }
        throw_beyond(reader_.file_, reader_.most_values_, "Python objects");
    }

private:
    // Each of the next four functions returns whether it has handled the instruction.

    bool push_atom(Opcode opcode) {
        switch (opcode) {
            case Opcode::none:
                return push({Kind::none});
            case Opcode::newtrue:
            case Opcode::newfalse:
                return push({.kind = Kind::boolean, .bits = opcode == Opcode::newtrue ? 1U : 0U});
            case Opcode::binint1:
            case Opcode::binint2:
                return push(
                    {.kind = Kind::integer, .bits = number(opcode == Opcode::binint1 ? 1 : 2)});
            case Opcode::binint:
                return push_signed(4);
            case Opcode::long1:
                return push_signed(number(1));
            case Opcode::long4:
                return push_signed(number(4));
            case Opcode::binfloat:
                return push({.kind = Kind::real, .bits = __builtin_bswap64(number(8))});
            case Opcode::short_binunicode:
            case Opcode::short_binstring:
                return push_text(Kind::text, reader_.take_text(number(1)));
            case Opcode::binunicode:
            case Opcode::binstring:
                return push_text(Kind::text, reader_.take_text(number(4)));
            case Opcode::binunicode8:
                return push_text(Kind::text, reader_.take_text(number(8)));
            case Opcode::short_binbytes:
                return push_text(Kind::bytes, reader_.take_text(number(1)));
            case Opcode::binbytes:
                return push_text(Kind::bytes, reader_.take_text(number(4)));
            case Opcode::binbytes8:
            case Opcode::bytearray8:
                return push_text(Kind::bytes, reader_.take_text(number(8)));
            default:
                return false;
        }
    }

    bool fill_container(Opcode opcode) {
        switch (opcode) {
            case Opcode::empty_tuple:
            case Opcode::empty_list:
                return push({Kind::list});
            case Opcode::empty_set:
                return push({Kind::set});
            case Opcode::empty_dict:
                return push({.kind = Kind::dict, .has_keys = true});
            case Opcode::tuple1:
            case Opcode::tuple2:
            case Opcode::tuple3:
                return push({.kind = Kind::list,
                             .items = pop_many(static_cast<std::size_t>(opcode) -
                                               static_cast<std::size_t>(Opcode::tuple1) + 1)});
            case Opcode::tuple:
                return push({.kind = Kind::list, .items = pop_to_mark()});
            case Opcode::frozenset:
                return push({.kind = Kind::set, .items = pop_to_mark()});
            case Opcode::append:
                return add(pop_many(1), false);
            case Opcode::appends:
            case Opcode::additems:
                return add(pop_to_mark(), false);
            case Opcode::setitem:
                return add(pop_many(2), true);
            case Opcode::setitems:
                return add(pop_to_mark(), true);
            default:
                return false;
        }
    }

    bool note_call(Opcode opcode) {
        switch (opcode) {
            case Opcode::global: {
                const std::string module = line();
                return push_global(module, line());
            }
            case Opcode::stack_global: {
                const std::string_view name = pop().text();
                return push_global(pop().text(), name);
            }
            case Opcode::newobj_ex:  // Its keywords count as one more argument.
                push({.kind = Kind::list, .items = pop_many(2)});
                [[fallthrough]];
            case Opcode::reduce:
            case Opcode::newobj: {
                const Value& arguments = pop();
                const Value& callee = pop();
                // If the callee is itself the result of a call, its name is unknown.
                return push({.kind = Kind::call,
                             .held_text = callee.kind == Kind::global ? callee.held_text : nullptr,
                             .arguments = &arguments});
            }
            case Opcode::build: {
                const Value& state = pop();
                if (top().kind != Kind::call) {
                    fail("its pickle sets the state of something that has none");
                }
                top().state = &state;
                return true;
            }
            case Opcode::binpersid:
                return push({.kind = Kind::persistent, .arguments = &pop()});
            default:
                return false;
        }
    }

    bool keep_house(Opcode opcode) {
        switch (opcode) {
            case Opcode::proto:
            case Opcode::frame:
                reader_.take(opcode == Opcode::proto ? 1 : 8);
                return true;
            case Opcode::mark:
                marks_.push_back(stack_.size());
                return true;
            case Opcode::pop:
                pop();
                return true;
            case Opcode::pop_mark:
                pop_to_mark();
                return true;
            case Opcode::memoize:
                return remember(memo_.size());
            case Opcode::binput:
            case Opcode::long_binput:
                return remember(number(opcode == Opcode::binput ? 1 : 4));
            case Opcode::binget:
            case Opcode::long_binget: {
                const std::uint64_t index = number(opcode == Opcode::binget ? 1 : 4);
                if (index >= memo_.size() || memo_[index] == nullptr) {
                    fail("its pickle refers to a value that it has not made");
                }
                stack_.push_back(memo_[index]);
                return true;
            }
            default:
                return false;
        }
    }

    [[noreturn]] void fail(const std::string& cause) const { throw_damaged(reader_.file_, cause); }

    /// Unsigned and little-endian, of at most 8 bytes.
    std::uint64_t number(std::size_t size) {
        std::uint64_t value = 0;
        std::memcpy(&value, reader_.take(size).data(), size);
        return value;
    }

    std::string line() {
        std::string text;
        while (text.size() <= longest_name && !text.ends_with('\n')) {
            text += reader_.take(1);
        }
        text.resize(text.size() - (text.ends_with('\n') ? 1 : 0));
        return text;
    }

    bool push(Value value) {
        if (reader_.values_.size() == reader_.most_values_) {
            throw_beyond(reader_.file_, reader_.most_values_, "Python objects");
        }
        stack_.push_back(&reader_.values_.emplace_back(std::move(value)));
        return true;
    }

    bool push_text(Kind kind, std::string text) {
        return push({.kind = kind, .held_text = std::make_shared<std::string>(std::move(text))});
    }

    bool push_signed(std::uint64_t size) {
        if (size > 8) {
            return push_text(Kind::big_integer, reader_.take_text(size));
        }
        const std::uint64_t sign = size == 0 ? 0 : std::uint64_t{1} << (8 * size - 1);
        return push({.kind = Kind::integer, .bits = (number(size) ^ sign) - sign});
    }

    bool push_global(std::string_view module, std::string_view name) {
        if (std::max(module.size(), name.size()) > longest_name) {
            fail("its pickle has a name without an end");
        }
        // Protocol 2 writes the name that this module had in Python 2.
        module = module == "__builtin__" ? "builtins" : module;
        return push_text(Kind::global, std::string(module).append(".").append(name));
    }

    bool remember(std::uint64_t index) {
        // Picklers count up from 0 or 1.
        if (index > reader_.values_.size()) {
            fail("its pickle numbers its values out of order");
        }
        memo_.resize(std::max(memo_.size(), index + 1));
        memo_[index] = &top();
        return true;
    }

    bool add(const std::vector<const Value*>& items, bool has_keys) {
        Value& container = top();
        const bool fits = container.kind == Kind::call
                              ? container.items.empty() || container.has_keys == has_keys
                              : container.kind >= Kind::list && container.kind <= Kind::dict &&
                                    container.has_keys == has_keys;
        if (!fits || (has_keys && items.size() % 2 != 0)) {
            fail("its pickle adds to something that is no list or dict");
        }
        container.has_keys = has_keys;
        container.items.insert(container.items.end(), items.begin(), items.end());
        return true;
    }

    void require_on_stack(std::size_t count) const {
        if (stack_.size() < count + (marks_.empty() ? 0 : marks_.back())) {
            fail("its pickle uses more values than it has made");
        }
    }

    Value& top() {
        require_on_stack(1);
        return *stack_.back();
    }

    const Value& pop() {
        const Value& value = top();
        stack_.pop_back();
        return value;
    }

    std::vector<const Value*> pop_many(std::size_t count) {
        require_on_stack(count);
        std::vector<const Value*> items(stack_.end() - static_cast<std::ptrdiff_t>(count),
                                        stack_.end());
        stack_.resize(stack_.size() - count);
        return items;
    }

    std::vector<const Value*> pop_to_mark() {
        if (marks_.empty()) {
            fail("its pickle ends a list that it has not begun");
        }
        const std::size_t count = stack_.size() - marks_.back();
        marks_.pop_back();
        return pop_many(count);
    }

    Reader& reader_;
    std::vector<Value*> stack_;
    std::vector<std::size_t> marks_;
    std::vector<Value*> memo_;
};

Reader::Reader(const ByteSource& source, std::string file, std::size_t most_values)
    : read_(source.open()), size_(source.size), file_(std::move(file)), most_values_(most_values) {}

const Value& Reader::next() {
    return Machine(*this).run();
}

std::string_view Reader::take(std::size_t count) {
    if (count > size_ - offset_) {
        throw_damaged(file_, "it is cut off");
    }
    if (const std::uint64_t end = buffer_offset_ + buffer_.size(); offset_ + count > end) {
        // What is left stays in the buffer, since a compressed file cannot be read backwards.
        constexpr std::uint64_t block = 1 << 16;
        buffer_.erase(0, offset_ - buffer_offset_);
        buffer_offset_ = offset_;
        buffer_ += read_text(read_, end, std::min(std::max(block, count), size_ - end));
    }
    offset_ += count;
    return std::string_view(buffer_).substr(offset_ - count - buffer_offset_, count);
}

std::string Reader::take_text(std::uint64_t count) {
    if (count > size_ - offset_) {
        throw_damaged(file_, "it is cut off");
    }
    if (offset_ + count > limits::pickle_bytes) {
        throw_beyond(file_, limits::pickle_bytes, "bytes outside PyTorch's tensors");
    }
    // It grows as bytes arrive, so that a false size in an archive uses up no memory.
    std::string text;
    while (text.size() < count) {
        text += take(std::min<std::uint64_t>(count - text.size(), 1 << 20));
    }
    return text;
}

}  // namespace twinrun::pickle
