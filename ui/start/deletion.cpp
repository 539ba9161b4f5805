#include "ui/start/deletion.h"

#include <QDir>
#include <QFileInfo>

#include "core/store/kept_files.h"
#include "ui/confirm.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

void ask_to_delete(QWidget* parent, const QStringList& files,
                   const std::function<void(const QStringList& failures)>& then) {
    constexpr qsizetype most_named = 8;
    qint64 bytes = 0;
    QStringList names;
    QHash<QString, QString> folders;
    for (const QString& file : files) {
        bytes += QFileInfo(file).size();
        names << file;
        if (const auto folder = folder_of_files(to_path(file)); !folder.empty()) {
            folders[file] = from_path(folder);
            names.back() += QObject::tr(", and all that its runs saved in %1").arg(folders[file]);
        }
    }
    const Confirmation asked{
        QObject::tr("Delete for good?"),
        QObject::tr("This deletes %1 (%2), and cannot be undone:\n\n%3")
            .arg(to_qt(counted(files.size(), "session")), QLocale().formattedDataSize(bytes, 1),
                 names.mid(0, most_named).join('\n') + (files.size() > most_named ? "\n…" : "")),
        QObject::tr("Delete"), QMessageBox::DestructiveRole};
    confirm(parent, asked, [files, folders, then] {
        QStringList failures;
        for (const QString& name : files) {
            if (QFile file(name); !file.remove()) {
                failures << QObject::tr("Cannot delete %1: %2.").arg(name, file.errorString());
            } else if (folders.contains(name) && !QDir(folders[name]).removeRecursively()) {
                failures << QObject::tr("Cannot delete all of %1.").arg(folders[name]);
            }
        }
        then(failures);
    });
}

}  // namespace twinrun::ui
