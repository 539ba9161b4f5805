#pragma once

#include <filesystem>
#include <string_view>

#include "core/base/enum_names.h"
#include "core/base/file.h"
#include "core/store/workspace.h"

namespace twinrun {

TWINRUN_ENUM(ExportFormat, png, svg, pdf, csv, html, md, safetensors);

/// By the extension, in any letter case.
ExportFormat export_format_of(const std::filesystem::path& path);

/// Replaces an earlier file at that path whole, when it is published, or not at all.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);

    void write(std::string_view bytes);

    /// Returns where it went.
    std::filesystem::path publish();

private:
    std::filesystem::path path_;
    Workspace workspace_;
    File file_;
};

}  // namespace twinrun
