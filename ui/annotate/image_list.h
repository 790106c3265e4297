#pragma once

#include "ui/editor/document.h"
#include "ui/editor/image_filter.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QTableView;

namespace fvrt {

class ImageModel;

/// The project's images with their status, narrowed by filters. Choosing one opens it.
class ImageList : public QWidget {
    Q_OBJECT
public:
    explicit ImageList(Document& document);

    /// An ImageFilter's kind.
    int filter() const;
    /// Clears the other filters.
    void setFilter(int filter);
    void refilter();
    /// The listed image after (1) or before (-1) the open one, or -1. There is no wrapping.
    int neighbour(int direction) const;
    /// Keeps the open image if it is listed; otherwise opens the next that is, or the first.
    void openListed();

Q_SIGNALS:
    /// The person has chosen an image, and the keyboard can go back to it.
    void chosen();

private:
    void listKinds();
    void listNames();
    void followDocument();

    Document& m_document;
    ImageModel* m_model;
    QLineEdit* m_search;
    QComboBox* m_filter;
    QComboBox* m_class;
    QComboBox* m_person;
    QTableView* m_view;
    QLabel* m_count;
    QStringList m_people;
    bool m_following = false;
};

} // namespace fvrt
