#include "ui/start/recent_sessions.h"

#include <QDir>
#include <QSettings>

#include "core/store/recovery.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

constexpr const char* recent_sessions_key = "recent";
constexpr qsizetype recent_sessions_kept = 30;

}  // namespace

QList<RecentSession> recent_sessions(QSettings& settings, const std::filesystem::path& folder) {
    QList<RecentSession> sessions;
    for (const std::filesystem::path& left : unrecovered_in(folder)) {
        const QFileInfo file(from_path(left));
        sessions << RecentSession{file.filePath(), Tone::neutral,
                                  QObject::tr("Cut off. Open it to recover its steps."),
                                  file.lastModified()};
    }
    for (const QVariant& stored : settings.value(recent_sessions_key).toList()) {
        const QVariantMap entry = stored.toMap();
        const QFileInfo file(entry["path"].toString());
        if (!file.isFile()) {
            continue;
        }
        const bool is_unchanged =
            file.lastModified().toMSecsSinceEpoch() == entry["written"].toLongLong();
        sessions << RecentSession{
            file.filePath(),
            is_unchanged ? static_cast<Tone>(std::min(entry["tone"].toUInt(), 2U)) : Tone::neutral,
            is_unchanged ? entry["headline"].toString()
                         : QObject::tr("Changed since it was last open."),
            file.lastModified(), file.size()};
    }
    for (const QFileInfo& file :
         QDir(from_path(folder)).entryInfoList({"*.h5"}, QDir::Files, QDir::Time)) {
        auto known = std::ranges::find(sessions, file.absoluteFilePath(), &RecentSession::path);
        if (known == sessions.end()) {
            known = sessions.insert(known, {file.absoluteFilePath(), Tone::neutral, "",
                                            file.lastModified(), file.size()});
        }
        known->is_windows_own = true;
    }
    return sessions;
}

void add_recent_session(QSettings& settings, const OpenSession& session) {
    const Results& results = *session.browser->results();
    const Answer answer = answer_for(results);
    const QString path = from_path(session.path);
    QVariantList entries = settings.value(recent_sessions_key).toList();
    entries.removeIf([&](const QVariant& entry) { return entry.toMap()["path"] == path; });
    entries.prepend(
        QVariantMap{{"path", path},
                    {"tone", static_cast<unsigned>(answer.tone)},
                    {"headline", (results.interrupted() ? QObject::tr("Interrupted. ") : "") +
                                     to_qt(answer.headline) +
                                     (results.emulated() ? QObject::tr(" (emulated)") : "")},
                    {"written", QFileInfo(path).lastModified().toMSecsSinceEpoch()}});
    settings.setValue(recent_sessions_key, entries.mid(0, recent_sessions_kept));
}

}  // namespace twinrun::ui
