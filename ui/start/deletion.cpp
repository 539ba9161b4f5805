#include "ui/start/deletion.h"

#include <QFileInfo>

#include "ui/confirm.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

void ask_to_delete(QWidget* parent, const QStringList& files,
                   const std::function<void(const QStringList& failures)>& then) {
    constexpr qsizetype most_named = 8;
    qint64 bytes = 0;
    for (const QString& file : files) {
        bytes += QFileInfo(file).size();
    }
    const Confirmation asked{
        QObject::tr("Delete for good?"),
        QObject::tr("This deletes %1 (%2), and cannot be undone:\n\n%3")
            .arg(to_qt(counted(files.size(), "session")), QLocale().formattedDataSize(bytes, 1),
                 files.mid(0, most_named).join('\n') + (files.size() > most_named ? "\n…" : "")),
        QObject::tr("Delete"), QMessageBox::DestructiveRole};
    confirm(parent, asked, [files, then] {
        QStringList failures;
        for (const QString& name : files) {
            if (QFile file(name); !file.remove()) {
                failures << QObject::tr("Cannot delete %1: %2.").arg(name, file.errorString());
            }
        }
        then(failures);
    });
}

}  // namespace twinrun::ui
