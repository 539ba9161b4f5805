#include "core/workflows/export/output_file.h"

#include "core/base/text.h"

namespace twinrun {

ExportFormat export_format_of(const std::filesystem::path& path) {
    for (const ExportFormat format : all_values<ExportFormat>()) {
        if (lower_case(path.extension().string()) == "." + name_of(format)) {
            return format;
        }
    }
    throw Error("Cannot tell the format of '" + path.string() +
                "'; end its name in .png, .svg, .pdf, .csv, .html, .md or .safetensors.");
}

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), workspace_(path_), file_(open_file(workspace_.draft(), "wb")) {}

void OutputFile::write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
        throw cannot("write", path_, describe_errno());
    }
}

std::filesystem::path OutputFile::publish() {
    if (!reaches_the_disk(file_) || std::fclose(file_.release()) != 0) {
        throw cannot("write", path_, describe_errno());
    }
    return workspace_.publish();
}

}  // namespace twinrun
