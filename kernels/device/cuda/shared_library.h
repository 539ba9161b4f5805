#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace twinrun::kernels::cuda {

/// A library that is loaded as the program runs, and stays loaded.
class SharedLibrary {
public:
    /// Throws an error with the message `if_missing` if the library cannot be loaded.
    SharedLibrary(const std::string& name, const char* if_missing)
        : handle_(dlopen(name.c_str(), RTLD_LAZY)), name_(name) {
        if (handle_ == nullptr) {
            throw std::runtime_error(if_missing);
        }
    }

    /// A symbol's address, which converts to any type of function pointer.
    struct Function {
        void* address;

        template <class Signature>
        operator Signature*() const {
            return reinterpret_cast<Signature*>(address);
        }
    };

    /// Also finds the functions of the libraries that this one links.
    Function operator[](const char* function) const {
        void* const address = dlsym(handle_, function);
        if (address == nullptr) {
            throw std::runtime_error(name_ + " has no " + function);
        }
        return {address};
    }

private:
    void* handle_;
    std::string name_;
};

}  // namespace twinrun::kernels::cuda
