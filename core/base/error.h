#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace twinrun {

/// Trouble that the user can act on. The message is shown as it is: what failed, on which file,
/// and what to do.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The user stopped the work before there was anything to keep.
class Stopped : public Error {
public:
    Stopped() : Error("Stopped before there was anything to save.") {}
};

inline std::string describe_errno(int code) {
    return std::generic_category().message(code);
}

}  // namespace twinrun
