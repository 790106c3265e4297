#pragma once

#include "ui/editor/document.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QListView;

namespace fvrt {

class ImageModel;

/// The project's images with their status, narrowed by a filter. Choosing one opens it.
class ImageList : public QWidget {
    Q_OBJECT
public:
    // Filters are these, or a Status as an int.
    static constexpr int all = -1;
    static constexpr int waitingForMe = -2;
    static constexpr int suggested = -3;
    static constexpr int troubled = -4;

    explicit ImageList(Document& document);

    int filter() const;
    void setFilter(int filter);
    /// The listed image after (1) or before (-1) the open one, or -1. There is no wrapping.
    int neighbour(int direction) const;
    /// Keeps the open image if it is listed; otherwise opens the next that is, or the first.
    void openListed();

private:
    bool passes(const ImageEntry& image, int filter, const Person& person) const;
    void refilter();
    void followDocument();

    Document& m_document;
    ImageModel* m_model;
    QLineEdit* m_search;
    QComboBox* m_filter;
    QListView* m_view;
    QLabel* m_count;
    bool m_following = false;
};

} // namespace fvrt
