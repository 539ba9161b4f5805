#include "ui/file_dialogs.h"

#include <QCheckBox>
#include <QDesktopServices>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QPushButton>
#include <QSpinBox>
#include <QToolTip>

#include "core/base/collect.h"
#include "core/workflows/stored_runs.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

QFileDialog* make_dialog(QWidget* parent, const QString& title, const QStringList& filters) {
    auto* dialog = new QFileDialog(parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setNameFilters(filters);
    return dialog;
}

void open_for_one(QFileDialog* dialog, const PathHandler& then) {
    QObject::connect(dialog, &QFileDialog::fileSelected, dialog,
                     [then](const QString& name) { then(to_path(name)); });
    dialog->open();
}

/// A name typed without an extension gets that of the chosen filter, such as "PNG (*.png)".
void open_for_saving(QFileDialog* dialog, const std::string& name, const PathHandler& then) {
    const auto follow = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section("*.", -1).chopped(1));
    };
    follow(dialog->nameFilters().constFirst());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, follow);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(to_qt(name));
    open_for_one(dialog, then);
}

void open_for_many(QFileDialog* dialog, const std::filesystem::path& folder,
                   const FilesHandler& then) {
    dialog->setFileMode(QFileDialog::ExistingFiles);
    if (std::error_code ignored; is_directory(folder, ignored)) {
        dialog->setDirectory(from_path(folder));
    }
    QObject::connect(dialog, &QFileDialog::filesSelected, dialog,
                     [then](const QStringList& names) { then(collect(names, to_path)); });
    dialog->open();
}

}  // namespace

void ask_for_runs(QWidget* parent, const std::filesystem::path& folder, const FilesHandler& then) {
    const QStringList filters{QObject::tr("Sessions, logs and checkpoints (*)"),
                              QObject::tr("Sessions (*.h5)")};
    const auto take = [=](const std::vector<std::filesystem::path>& first) {
        if (first.size() != 1 || !needs_comparing(first.front())) {
            then(first);
            return;
        }
        // The two logs are usually in different folders, and one dialog cannot select from both.
        QFileDialog* second = make_dialog(
            parent, QObject::tr("Compare %1 with…").arg(to_qt(first.front().filename())), filters);
        second->setOption(QFileDialog::DontUseNativeDialog);  // Native ones take no extra button.
        QPushButton* has_both = second->findChild<QDialogButtonBox*>()->addButton(
            QObject::tr("It Holds Both Runs"), QDialogButtonBox::ActionRole);
        has_both->setObjectName("holds_both_runs");
        QObject::connect(has_both, &QPushButton::clicked, parent, [=] {
            second->close();
            then(first);
        });
        open_for_many(second, first.front().parent_path(),
                      [=](std::vector<std::filesystem::path> files) {
                          files.insert(files.begin(), first.front());
                          then(files);
                      });
    };
    open_for_many(make_dialog(parent, QObject::tr("Open a session, or files to compare"), filters),
                  folder, take);
}

void ask_for_sessions(QWidget* parent, const QString& title, const std::filesystem::path& folder,
                      const FilesHandler& then) {
    open_for_many(
        make_dialog(parent, title, {QObject::tr("Sessions (*.h5)"), QObject::tr("All files (*)")}),
        folder, then);
}

void ask_for_folder(QWidget* parent, const QString& title, const PathHandler& then) {
    QFileDialog* dialog = make_dialog(parent, title, {});
    dialog->setFileMode(QFileDialog::Directory);
    open_for_one(dialog, then);
}

void ask_for_new_folder(QWidget* parent, const std::filesystem::path& suggestion,
                        const PathHandler& then) {
    QFileDialog* dialog = make_dialog(parent, QObject::tr("Name a new folder"), {});
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(from_path(suggestion));
    open_for_one(dialog, then);
}

void ask_where_to_report(QWidget* parent, const std::filesystem::path& session,
                         const PathHandler& then) {
    open_for_saving(make_dialog(parent, QObject::tr("Export the report"),
                                {QObject::tr("Web page (*.html)"), QObject::tr("Markdown (*.md)")}),
                    session.stem().string() + ".html", then);
}

void ask_where_to_save(QWidget* parent, const std::string& name, const PathHandler& then) {
    open_for_saving(
        make_dialog(parent, QObject::tr("Save the session as"), {QObject::tr("Sessions (*.h5)")}),
        name, then);
}

void ask_how_to_export(QWidget* parent, ExportPlan plan,
                       std::function<void(const ExportPlan&)> then) {
    QFileDialog* dialog = make_dialog(parent, QObject::tr("Export"), {});
    dialog->setOption(QFileDialog::DontUseNativeDialog);  // Native ones take no extra fields.
    dialog->setNameFilters({QObject::tr("PNG image (*.png)"), QObject::tr("SVG drawing (*.svg)"),
                            QObject::tr("PDF document (*.pdf)"), QObject::tr("CSV data (*.csv)")});
    dialog->setDirectory(from_path(plan.session.parent_path()));
    auto* fields = new QHBoxLayout;
    const auto add_side = [&](const char* name, int FigureSize::* side) {
        auto* pixels = new QSpinBox(dialog);
        pixels->setObjectName(name);
        pixels->setRange(smallest_size(plan.plot).*side, largest_side);
        pixels->setValue(default_size(plan.plot).*side);
        pixels->setSuffix(" px");
        pixels->setToolTip(QObject::tr("96 pixels to the inch. A PNG gets twice as many."));
        fields->addWidget(pixels);
        return pixels;
    };
    const QSpinBox* width = add_side("export_width", &FigureSize::width);
    const QSpinBox* height = add_side("export_height", &FigureSize::height);
    auto* zoomed = new QCheckBox(QObject::tr("Only the steps and layers in view"), dialog);
    zoomed->setChecked(true);
    zoomed->setHidden((plan.steps == StepRange{} && plan.rows == StepRange{}) ||
                      plan.plot == Plot::tensor);
    fields->addWidget(zoomed);
    fields->addStretch();
    auto* grid = qobject_cast<QGridLayout*>(dialog->layout());
    grid->addWidget(new QLabel(QObject::tr("Size:")), grid->rowCount(), 0);
    grid->addLayout(fields, grid->rowCount() - 1, 1);

    // The name includes ".png", or Qt would treat the text after any dot in it as the extension.
    open_for_saving(dialog, plan.session.stem().string() + "-" + name_of(plan.plot) + ".png",
                    [=, then = std::move(then)](const std::filesystem::path& path) mutable {
                        plan.output = path;
                        plan.size = {width->value(), height->value()};
                        plan.steps = zoomed->isChecked() ? plan.steps : StepRange{};
                        plan.rows = zoomed->isChecked() ? plan.rows : StepRange{};
                        then(plan);
                    });
}

void open_folder(const std::filesystem::path& folder) {
    const QString path = from_path(absolute(folder));
    if (std::error_code ignored;
        !is_directory(folder, ignored) || !QDesktopServices::openUrl(QUrl::fromLocalFile(path))) {
        QToolTip::showText(
            QCursor::pos(),
            QObject::tr("<p>No file manager could open %1</p>").arg(path.toHtmlEscaped()));
    }
}

}  // namespace twinrun::ui
