#pragma once

#include <sys/syscall.h>

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "core/base/scope.h"

namespace twinrun::files {

/// A system call with this as its sixth argument goes straight to the kernel, and not to the
/// supervisor. No call that takes a path has a sixth argument of its own.
constexpr std::uint64_t already_redirected = 0x7477696e72756e21;

template <class T>
long to_argument(T value) {
    if constexpr (std::is_pointer_v<T>) {
        return std::bit_cast<long>(value);
    } else {
        return static_cast<long>(value);
    }
}

struct SystemCall {
    long number = 0;
    std::array<long, 5> arguments{};

    [[nodiscard]] int integer(int index) const { return static_cast<int>(arguments[index]); }

    template <class T>
    [[nodiscard]] T* pointer(int index) const {
        return std::bit_cast<T*>(arguments[index]);
    }

    /// Hands it to the kernel as it is. Returns the result, or the negated error number.
    [[nodiscard]] long run() const {
        long result = number;  // NOLINT(misc-const-correctness): the assembly writes it.
        // The sixth register is cleared afterwards, or the program's own next call could inherit
        // the mark and slip past the supervisor.
        asm volatile(
            "mov %[fourth], %%r10; mov %[fifth], %%r8; mov %[mark], %%r9; syscall; xor %%r9d, %%r9d"
            : "+a"(result)
            : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), [fourth] "r"(arguments[3]),
              [fifth] "r"(arguments[4]), [mark] "r"(already_redirected)
            : "rcx", "r8", "r9", "r10", "r11", "memory", "cc");
        return result;
    }
};

inline SystemCall make_call(long number, auto... arguments) {
    return {number, {to_argument(arguments)...}};
}

/// Acts on the real files. Returns the result, or the negated error number.
inline long real_call(long number, auto... arguments) {
    return make_call(number, arguments...).run();
}

/// Owns the result of a call that opens a file, which may be an error.
class Descriptor : Immovable {
public:
    explicit Descriptor(long result) : result_(static_cast<int>(result)) {}
    ~Descriptor() {
        if (is_open()) {
            real_call(SYS_close, result_);
        }
    }

    [[nodiscard]] bool is_open() const { return result_ >= 0; }

    /// The negated error number unless it is open.
    [[nodiscard]] int get() const { return result_; }

private:
    int result_;
};

}  // namespace twinrun::files
