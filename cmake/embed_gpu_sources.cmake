# A script: writes `output`, a C++ file that holds the text of `files`, for kernels/device/cuda/compiler.h.
foreach(file IN LISTS files)
    file(READ "${file}" text)
    string(APPEND entries "{\"kernels/${file}\", R\"source(${text})source\"},\n")
endforeach()
file(WRITE "${output}" "#include \"kernels/device/cuda/compiler.h\"

std::span<const twinrun::kernels::cuda::SourceFile> twinrun::kernels::cuda::gpu_sources() {
    static constexpr SourceFile files[] = {${entries}};
    return files;
}
")
