#pragma once

#include <cerrno>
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

/// Makes an error such as "Cannot write s.h5: No space left on device."
inline Error cannot(const std::string& verb, const std::string& subject,
                    const std::string& reason) {
    return Error("Cannot " + verb + " " + subject + ": " + reason + ".");
}

/// The message to show the user for any exception.
inline const char* message_of(const std::exception& error) {
    return dynamic_cast<const std::bad_alloc*>(&error) == nullptr
               ? error.what()
               : "There is not enough memory. Close other programs, or record less, as with "
                 "--tensors none.";
}

inline std::string describe_errno(int code = errno) {
    return std::generic_category().message(code);
}

}  // namespace twinrun
