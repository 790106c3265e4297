#pragma once

#include <QDialog>

namespace fvrt {

/// The FV40 annotation guideline, each rule with a right and a wrong drawing.
class Guideline : public QDialog {
    Q_OBJECT
public:
    explicit Guideline(QWidget* parent);
};

} // namespace fvrt
