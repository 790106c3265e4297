#pragma once

#include "dataset/project/project.h"
#include "ui/annotate/thumbnails.h"

#include <QWidget>

namespace fvrt {

/// A row of crops of one class, each from another image.
class ClassExamples : public QWidget {
    Q_OBJECT
public:
    static constexpr int side = 72;

    ClassExamples(const Project& project, Thumbnails& crops, int count);
    void showClass(const QString& name);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    const Project& m_project;
    Thumbnails& m_crops;
    int m_count;
    QList<std::pair<QString, Box>> m_examples;
};

} // namespace fvrt
