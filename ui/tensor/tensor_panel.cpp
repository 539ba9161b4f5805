#include "ui/tensor/tensor_panel.h"

#include <QGridLayout>
#include <QPainter>
#include <QPushButton>
#include <QSlider>
#include <QToolButton>

#include "core/report/wording/phrases.h"
#include "core/tensors/elements.h"
#include "core/tensors/tensor_difference.h"
#include "ui/actions.h"
#include "ui/colours.h"
#include "ui/layouts.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/tensor/histogram.h"
#include "ui/tensor/tensor_canvas.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

class Histogram final : public QWidget {
public:
    explicit Histogram(const TensorCanvas* canvas) : canvas_(canvas) {
        setObjectName("histogram");
        setMinimumSize(150, 46);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        if (const auto& inspection = canvas_->scene().inspection;
            inspection && inspection->difference) {
            QPainter painter(this);
            draw_histogram(painter, rect(), *inspection->difference, palette(), false);
        }
    }

private:
    const TensorCanvas* canvas_;
};

/// A slider for each dimension that the images do not show.
class PlaneSliders final : public QWidget {
public:
    explicit PlaneSliders(TensorCanvas* canvas) : canvas_(canvas), grid_(new QGridLayout(this)) {
        grid_->setContentsMargins({});
        grid_->setVerticalSpacing(0);
        connect(canvas, &TensorCanvas::scene_changed, this, &PlaneSliders::show_plane);
    }

private:
    void show_plane() {
        const TensorScene& scene = canvas_->scene();
        if (!scene.inspection) {
            return;
        }
        const auto sizes = PlaneLayout(scene.inspection->shown()->shape).leading;
        while (rows_.size() < sizes.size()) {
            add_row();
        }
        const std::vector<std::int64_t> place = coordinates_of(scene.choice.plane, sizes);
        for (std::size_t axis = 0; axis < rows_.size(); ++axis) {
            const auto& [label, slider] = rows_[axis];
            const bool has_choice = axis < sizes.size() && sizes[axis] > 1;
            const QSignalBlocker not_a_choice(slider);
            slider->setMaximum(has_choice ? static_cast<int>(sizes[axis] - 1) : 0);
            slider->setValue(has_choice ? static_cast<int>(place[axis]) : 0);
            slider->setVisible(has_choice);
            label->setText(tr("dim %1: %2").arg(axis).arg(slider->value()));
            label->setVisible(has_choice);
        }
    }

    void add_row() {
        const auto row = static_cast<int>(rows_.size());
        const auto& [label, slider] =
            rows_.emplace_back(new QLabel(this), new QSlider(Qt::Horizontal, this));
        slider->setObjectName(QString("dim %1").arg(row));
        slider->setPageStep(1);
        label->setMinimumWidth(fontMetrics().horizontalAdvance("dim 0: 000"));
        grid_->addWidget(label, row, 0);
        grid_->addWidget(slider, row, 1);
        connect(slider, &QSlider::valueChanged, this, &PlaneSliders::choose);
    }

    void choose() {
        std::int64_t plane = 0;
        for (const auto& [label, slider] : rows_) {
            plane = plane * (slider->maximum() + 1) + slider->value();
        }
        canvas_->set_plane(plane);
    }

    TensorCanvas* canvas_;
    QGridLayout* grid_;
    std::vector<std::pair<QLabel*, QSlider*>> rows_;
};

/// Returns HTML that highlights the digits which differ from `other`. Digits need no escaping.
QString marked_bits(const std::string& bits, const std::string& other) {
    QString text;
    for (std::size_t place = 0; place < bits.size(); ++place) {
        const QChar digit = QLatin1Char(bits[place]);
        text += bits[place] == other[place]
                    ? digit
                    : QString("<span style='background:%1;color:white'>%2</span>")
                          .arg(colours::vermillion.name(), digit);
    }
    return text;
}

QString describe_element(const Inspection& inspection, std::int64_t index) {
    const Tensor& shown = *inspection.shown();
    QString heading = to_qt(describe_index(index, shown.shape));
    const Tensor& other = inspection.difference ? *inspection.tensors[1] : shown;
    if (inspection.difference && bits_at(shown, index) == bits_at(other, index)) {
        heading += QObject::tr(" equal");
    } else if (inspection.difference) {
        heading +=
            QObject::tr(" %1 apart, %2 ULP")
                .arg(to_qt(short_number(
                         difference_at(shown, other, index, DifferenceKind::absolute))),
                     to_qt(short_count(difference_at(shown, other, index, DifferenceKind::ulps))));
    }
    if (std::ranges::binary_search(inspection.contested, index)) {
        heading += QObject::tr(", collision");
    }
    QStringList lines{heading};
    for (const std::size_t run : {0, 1}) {
        if (const auto& tensor = inspection.tensors[run]; tensor && are_alike(*tensor, shown)) {
            lines << QString("%1 %2 %3")
                         .arg(to_qt(run_label(run)),
                              marked_bits(describe_bits(*tensor, index),
                                          describe_bits(run == 0 ? other : shown, index)),
                              to_qt(describe_value(*tensor, index)));
        }
    }
    return "<div style='white-space:pre'>" + lines.join("<br>") + "</div>";
}

QString why_no_tensor(const SessionView& view) {
    if (view.is_live()) {
        return QObject::tr("Tensors can be inspected once the runs have ended.");
    }
    return view.results() != nullptr && view.results()->logs() != nullptr
               ? QObject::tr("A log holds no tensors.")
               : QObject::tr("Select an op, a layer or a cell of the heat map to see its tensor.");
}

}  // namespace

TensorPanel::TensorPanel(SessionView& view)
    : view_(&view),
      title_(make_plain_label("tensor_title", this)),
      summary_(make_plain_label("tensor_summary", this)),
      go_to_stored_(new QPushButton(this)),
      pictures_(new QWidget(this)),
      canvas_(new TensorCanvas(view.reader(), this)),
      histogram_(new Histogram(canvas_)),
      element_(new QLabel(this)) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    title_->setFont(heading_font());
    title_->setWordWrap(false);
    go_to_stored_->setObjectName("go_to_stored");
    element_->setObjectName("element");
    element_->setTextFormat(Qt::RichText);
    element_->setFont(code_font());
    element_->setMinimumSize(1, 3 * element_->fontMetrics().lineSpacing() + 2);
    element_->setToolTip(
        tr("The element under the pointer, or the one that differs most: sign, exponent and "
           "fraction, then the value."));

    auto* controls = new QHBoxLayout;
    controls->addWidget(make_controls(), 1);
    controls->addWidget(histogram_, 1);
    auto* pictures = make_layout<QVBoxLayout>(pictures_, {}, 2);
    pictures->addWidget(canvas_, 1);
    pictures->addLayout(controls);
    pictures->addWidget(element_);
    auto* layout = make_layout<QVBoxLayout>(this, {8, 4, 8, 4}, 2);
    layout->addWidget(title_);
    layout->addWidget(summary_);
    layout->addWidget(go_to_stored_, 0, Qt::AlignLeft);
    layout->addWidget(pictures_, 1);
    layout->addStretch();

    connect(&view, &SessionView::inspection_changed, this, &TensorPanel::show_inspection);
    connect(&view, &SessionView::selection_changed, this, &TensorPanel::show_title);
    connect(&view, &SessionView::results_changed, this, &TensorPanel::show_title);
    connect(canvas_, &TensorCanvas::scene_changed, this, [this] {
        const TensorScene& scene = canvas_->scene();
        element_->setText(scene.focus ? describe_element(*scene.inspection, *scene.focus) : "");
    });
    connect(go_to_stored_, &QPushButton::clicked, this,
            [this] { view_->select_step(view_->inspection()->stored_at.value_or(0)); });
    show_inspection();
}

QWidget* TensorPanel::make_controls() {
    auto* kinds = new ChoiceMenu(this, "difference", tr("Measure of &Difference"),
                                 {tr("Absolute"), tr("Relative"), tr("ULPs")}, Qt::Key_U);
    kinds->entry(0)->setToolTip("|a − b|");
    kinds->entry(1)->setToolTip("|a − b| / max(|a|, |b|)");
    kinds->entry(2)->setToolTip(tr("How many numbers of the tensor's type lie from a to b."));
    kinds->set_current(static_cast<int>(canvas_->scene().choice.kind));
    connect(kinds, &ChoiceMenu::chosen, this,
            [this](int kind) { canvas_->set_kind(static_cast<DifferenceKind>(kind)); });

    auto* buttons = new QHBoxLayout;
    buttons->setSpacing(0);
    buttons->addWidget(kinds->make_button(this));
    const auto add_button = [&](QAction* action, const QString& text) {
        buttons->addWidget(make_tool_button(action, text, this));
    };
    add_button(
        add_action(this, "flip", tr("&Flip A and B"), Qt::Key_F, [this] { canvas_->flip(); }),
        tr("Flip"));
    add_button(add_action(this, "worst", tr("Zoom to the &Largest Difference"), Qt::Key_L,
                          [this] { canvas_->zoom_to_worst(); }),
               tr("Largest"));
    add_button(add_action(this, "whole_plane", tr("Show the &Whole Image"), Qt::Key_W,
                          [this] { canvas_->reset_zoom(); }),
               tr("Whole"));
    buttons->addStretch();
    QAction* collisions =
        add_action(this, "collisions", tr("Mark &Colliding Cells"), Qt::Key_C, {});
    collisions->setCheckable(true);
    collisions->setChecked(true);
    connect(collisions, &QAction::toggled, canvas_, &TensorCanvas::mark_collisions);

    auto* controls = new QWidget(this);
    auto* layout = make_layout<QVBoxLayout>(controls, {}, 0);
    layout->addWidget(new PlaneSliders(canvas_));
    layout->addLayout(buttons);
    return controls;
}

void TensorPanel::show_inspection() {
    const auto& inspection = view_->inspection();
    const bool has_pictures =
        inspection && inspection->shown() != nullptr && !inspection->is_one_number();
    canvas_->show_inspection(has_pictures ? inspection : nullptr);
    pictures_->setVisible(has_pictures);
    go_to_stored_->setVisible(inspection && inspection->stored_at);
    if (inspection && inspection->stored_at) {
        go_to_stored_->setText(tr("Go to step %1").arg(*inspection->stored_at));
    }
    histogram_->setToolTip(inspection && inspection->difference
                               ? plain_tooltip(describe_histogram(*inspection->difference))
                               : "");
    histogram_->update();
    show_title();
}

void TensorPanel::show_title() {
    const auto& inspection = view_->inspection();
    title_->setVisible(inspection != nullptr);
    summary_->setForegroundRole(inspection ? QPalette::Text : QPalette::PlaceholderText);
    if (!inspection) {
        summary_->setText(why_no_tensor(*view_));
        return;
    }
    title_->setText(tr("%1, step %2")
                        .arg(to_qt(describe(inspection->layer.key, *view_->results())),
                             QString::number(inspection->step)));
    title_->setToolTip(plain_tooltip(
        tr("A: %1\nB: %2")
            .arg(to_qt(inspection->layouts[0].text()), to_qt(inspection->layouts[1].text()))));
    const auto op = view_->op();
    const bool stands_in = op && view_->detail()->result_of(*op) != view_->layer();
    summary_->setText(
        (stands_in ? tr("This op's result is not a layer tensor, so the next one is shown. ")
                   : "") +
        to_qt(describe(*inspection)));
}

void TensorPanel::fill_in_export(ExportPlan& plan) const {
    if (const auto& inspection = view_->inspection()) {
        plan.step = inspection->step;
        plan.layer = inspection->layer.key.name.text();
        plan.role = inspection->layer.key.role;
        plan.plane = canvas_->scene().choice.plane;
        plan.difference = canvas_->scene().choice.kind;
    }
}

}  // namespace twinrun::ui
