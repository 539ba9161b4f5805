#include "ui/jobs.h"

#include <QDateTime>
#include <QDir>

#include "core/store/own_files.h"
#include "core/store/recovery.h"
#include "core/workflows/explain.h"
#include "core/workflows/export/exports.h"
#include "core/workflows/export/output_file.h"
#include "core/workflows/fix.h"
#include "core/workflows/other_runs.h"
#include "core/workflows/record.h"
#include "core/workflows/stored_runs.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

namespace fs = std::filesystem;

void make_folder(const fs::path& folder) {
    std::error_code error;
    if (fs::create_directories(folder, error); error) {
        throw cannot("make the folder", folder, error.message());
    }
}

fs::path new_session_path(const fs::path& folder, const std::string& subject) {
    make_folder(folder);
    const std::string stem =
        subject + QDateTime::currentDateTime().toString("-yyyy-MM-dd-HHmmss").toStdString();
    fs::path path = folder / (stem + ".h5");
    for (int number = 2; exists(path); ++number) {
        path = folder / (stem + "-" + std::to_string(number) + ".h5");
    }
    return path;
}

OpenSession open_session_at(const fs::path& path) {
    return {absolute(path).lexically_normal(),
            std::make_shared<SessionBrowser>(path, SessionBrowser::Ranking::amplifiers)};
}

fs::path path_to_extend(const OpenSession& session, const fs::path& folder) {
    std::error_code missing;
    return equivalent(session.path.parent_path(), folder, missing)
               ? session.path
               : new_session_path(folder, session.path.stem());
}

RecordRequest request_to_repeat(const SessionBrowser& session, const SecretValues& secrets) {
    RecordRequest request = request_from(session.results()->runs, secrets);
    // A session without tensors may be meant to keep the data out of files, so store none now.
    request.tensors.policy = session.has_tensors() ? TensorPolicy::automatic : TensorPolicy::none;
    return request;
}

fs::path copy_with_progress(const QString& from, const fs::path& to, const Observer& observer) {
    constexpr qint64 block = 4 << 20;
    QFile source(from);
    OutputFile destination(to);
    for (source.open(QIODevice::ReadOnly); source.error() == QFile::NoError && !source.atEnd();) {
        if (observer.should_stop()) {
            throw Stopped();
        }
        const QByteArray bytes = source.read(block);
        destination.write({bytes.constData(), static_cast<std::size_t>(bytes.size())});
        observer.on_share_done(static_cast<double>(source.pos()) /
                               static_cast<double>(source.size()));
    }
    if (source.error() != QFile::NoError) {
        throw cannot("read", from.toStdString(), source.errorString().toStdString());
    }
    return destination.publish();
}

}  // namespace

OpenSession run_job(const Setup& setup, const SecretValues& secrets, const fs::path& folder,
                    const Observer& observer) {
    RecordRequest request = setup.request(secrets);
    request.output = new_session_path(folder, setup.subject);
    return open_session_at(record(request, observer).session);
}

OpenSession open_job(const std::vector<fs::path>& files, const fs::path& folder,
                     const Observer& observer) {
    if (files.size() == 1 && !needs_comparing(files.front())) {
        return open_session_at(
            workspaces_of(files.front()).empty()
                ? files.front()
                : open_or_recover(files.front(), new_session_path(folder, "recovered"), observer)
                      .session);
    }
    return open_session_at(
        compare_files({files, new_session_path(folder, "comparison")}, observer).session);
}

OpenSession paste_job(const std::string& text, const fs::path& folder, const Observer& observer) {
    const fs::path session = new_session_path(folder, "paste");
    const Workspace scratch(session);
    OutputFile file(scratch.folder() / "pasted text");
    file.write(text);
    return open_session_at(compare_files({{file.publish()}, session}, observer).session);
}

OpenSession explain_job(const OpenSession& session, const SecretValues& secrets,
                        const fs::path& folder, const Observer& observer) {
    const RecordRequest request = request_to_repeat(*session.browser, secrets);
    return open_session_at(
        explain_session(session.path, path_to_extend(session, folder), request, observer));
}

OpenSession weigh_job(const OpenSession& session, const SecretValues& secrets,
                      const fs::path& folder, const Observer& observer) {
    return open_session_at(
        weigh_session(session.path, path_to_extend(session, folder), secrets, observer));
}

OpenSession fix_job(const OpenSession& session, const SecretValues& secrets, const fs::path& folder,
                    const Observer& observer) {
    RecordRequest request = request_to_repeat(*session.browser, secrets);
    request.output = new_session_path(folder, "fix");
    return open_session_at(find_fix(request, std::nullopt, observer).session);
}

std::vector<OpenSession> growth_job(const std::vector<fs::path>& files,
                                    const Observer& /*observer*/) {
    std::vector<OpenSession> sessions;
    for (const fs::path& file : files) {
        require_growth(*sessions.emplace_back(open_session_at(file)).browser->results(), file);
    }
    return sessions;
}

OpenSession sample_job(const fs::path& folder, const Observer& observer) {
    make_folder(folder);
    for (const QFileInfo& file : QDir(":/sample").entryInfoList()) {
        // The user may have edited the sample's script.
        if (const fs::path copy = folder / to_path(file.fileName()); may_be_replaced(copy)) {
            copy_with_progress(file.filePath(), copy, observer);
        }
    }
    return open_session_at(folder / "sample.h5");
}

OpenSession save_job(const fs::path& session, const fs::path& destination,
                     const Observer& observer) {
    return open_session_at(copy_with_progress(from_path(session), destination, observer));
}

fs::path export_job(const ExportPlan& plan, const Observer& observer) {
    run_export(plan, observer);
    return plan.output;
}

fs::path reproducer_job(const fs::path& session, const fs::path& folder,
                        const Observer& /*observer*/) {
    export_reproducer(session, folder);
    return folder;
}

}  // namespace twinrun::ui
