#pragma once

#include <qcustomplot.h>

namespace twinrun::ui {

/// A graph that stays quick with any number of points. Once they crowd, it draws the range of the
/// values in each pixel column: Qt takes seconds to stroke a long, noisy line.
class Curve final : public QCPGraph {
public:
    using QCPGraph::QCPGraph;

protected:
    void draw(QCPPainter* painter) override;

private:
    using Points = QCPGraphDataContainer::const_iterator;

    void draw_crowd(QCPPainter& painter, Points begin, Points end) const;
};

}  // namespace twinrun::ui
