#include "dataset/formats/collection.h"

#include "dataset/formats/create_ml.h"
#include "dataset/formats/cvat.h"
#include "dataset/formats/text_file.h"

#include <QRegularExpression>

#include <cmath>

namespace fvrt {
namespace {

QSize sizeIn(const JsonTree& json, const char* width, const char* height) {
    const QSizeF size(numberIn(member(json, width)), numberIn(member(json, height)));
    return std::abs(size.width()) + std::abs(size.height()) < 1e9 ? size.toSize() : QSize();
}

bool flagOf(const JsonTree& flags, const char* key) {
    return flagIn(textIn(member(flags, key)));
}

/// Appends all numbers in nested lists.
void gatherNumbers(const JsonTree& json, QList<double>& numbers) {
    for (const JsonTree& item : elements(json))
        item.is_array() ? gatherNumbers(item, numbers) : numbers.append(numberIn(item));
}

Box boundsOfPoints(const JsonTree& points) {
    QList<double> numbers;
    gatherNumbers(points, numbers);
    return boundsOf(numbers);
}

/// Takes COCO's annotations one at a time, so that their polygons never fill the memory.
class CocoReader {
public:
    bool take(const std::string& key, const JsonTree& object) {
        const QString id = textIn(member(object, "id"));
        if (key == "images") {

            m_result.images.push_back({textIn(member(object, "file_name")).replace('\\', '/'),
                                       {.size = sizeIn(object, "width", "height")}});
            const size_t first = m_positions.value(id, m_result.images.size() - 1);
            m_positions.insert(id, first);
            if (m_result.images[first].name != m_result.images.back().name)
                m_confused.insert(id, m_result.images.size() - 1);
        } else if (key == "categories") {
            m_categories.push_back({id, textIn(member(object, "name")).trimmed(),
                                    textIn(member(object, "supercategory"))});
        } else if (key == "annotations") {
            const JsonTree& bbox = member(object, "bbox");
            const auto at = [&](size_t i) { return numberIn(element(bbox, i)); };
            const JsonTree& flags = member(object, "attributes");
            m_annotations.push_back({textIn(member(object, "image_id")),
                                     textIn(member(object, "category_id")),
                                     bbox.empty() ? boundsOfPoints(member(object, "segmentation"))
                                                  : Box{at(0), at(1), at(0) + at(2), at(1) + at(3)},
                                     flagOf(flags, "occluded") || flagOf(object, "occluded"),
                                     flagOf(flags, "difficult"), flagOf(object, "iscrowd")});
        }
        return key == "images" || key == "categories" || key == "annotations";
    }

    Collection result() && {
        QHash<QString, QString> names;
        for (const Category& category : m_categories)
            names.insert(category.id, category.name);
        for (const auto& [id, position] : m_confused.asKeyValueRange())
            for (const size_t one : {m_positions[id], position})
                m_result.images[one].labels.reject(Collection::tr("another image has the same id"));
        QSet<QString> used;
        std::vector<int> counts(m_result.images.size());
        int strays = 0;
        for (const Annotation& annotation : m_annotations) {
            const auto position = m_positions.constFind(annotation.image);
            if (m_confused.contains(annotation.image))
                continue;
            if (position == m_positions.cend()) {
                ++strays;
                continue;
            }
            FileLabels& labels = m_result.images[*position].labels;
            const int number = counts[*position]++;
            if (annotation.crowd) {
                labels.remark(Collection::tr("a crowd region is not one object, and was left out"));
                continue;
            }
            if (!names.contains(annotation.category))
                labels.remark(
                    Collection::tr("category id %1 has no name").arg(annotation.category));
            used.insert(annotation.category);
            labels.stated.occluded |= annotation.occluded;
            labels.stated.difficult |= annotation.difficult;
            labels.add(number, names.value(annotation.category, annotation.category),
                       annotation.box, annotation.occluded, annotation.difficult);
        }
        if (strays > 0)
            m_result.remarks.append(
                Collection::tr("annotations of images that it does not list were skipped: %1")
                    .arg(strays));
        listClasses(used);
        return std::move(m_result);
    }

private:
    struct Category {
        QString id, name, parent;
    };
    struct Annotation {
        QString image, category;
        Box box;
        bool occluded, difficult, crowd;
    };

    /// Roboflow lists the dataset's own name as a first category, the parent of the others.
    void listClasses(const QSet<QString>& used) {
        QSet<QString> parents;
        for (const Category& category : m_categories)
            if (category.parent != category.name)
                parents.insert(category.parent);
        std::ranges::stable_sort(m_categories, {},
                                 [](const Category& category) { return category.id.toLongLong(); });
        for (const Category& category : m_categories)
            if (!category.name.isEmpty() &&
                (used.contains(category.id) || !parents.contains(category.name)))
                m_result.classes.append(category.name);
    }

    Collection m_result;
    QHash<QString, size_t> m_positions;
    QMultiHash<QString, size_t> m_confused; ///< later images with an id that is taken
    std::vector<Category> m_categories;
    std::vector<Annotation> m_annotations;
};

Collection labelme(const JsonTree& file) {
    FileLabels labels{.size = sizeIn(file, "imageWidth", "imageHeight")};
    std::map<std::pair<QString, QString>, size_t> groups;
    int position = 0;
    for (const JsonTree& shape : elements(member(file, "shapes"))) {
        const QString kind = textIn(member(shape, "shape_type"));
        const JsonTree& points = member(shape, "points");
        if (kind.startsWith("point") || kind.startsWith("line")) {
            labels.remark(Collection::tr("points and lines have no box, and were left out"));
            ++position;
            continue;
        }
        Box box = boundsOfPoints(points);
        if (kind == "circle") {
            const double diameter = 2 * std::hypot(box.width(), box.height());
            box = Box::fromCentre(numberIn(element(element(points, 0), 0)),
                                  numberIn(element(element(points, 0), 1)), diameter, diameter);
        }
        const JsonTree& flags = member(shape, "flags");
        const bool difficult = flagOf(flags, "difficult") || flagOf(shape, "difficult");
        labels.stated.occluded |= flagOf(flags, "occluded");
        labels.stated.difficult |= difficult;
        const size_t count = labels.boxes.size();
        labels.add(position++, textIn(member(shape, "label")), box, flagOf(flags, "occluded"),
                   difficult);
        // The polygons of one group are the visible parts of one object.
        const QString group = textIn(member(shape, "group_id"));
        if (labels.boxes.size() == count || group.isEmpty() || kind == "rectangle")
            continue;
        const size_t first =
            groups.try_emplace({group, labels.boxes.back().label}, count).first->second;
        if (first != count) {
            Box& whole = labels.boxes[first].box;
            whole =
                boundsOf({whole.x1, whole.y1, whole.x2, whole.y2, box.x1, box.y1, box.x2, box.y2});
            labels.boxes.pop_back();
        }
    }
    return {{{textIn(member(file, "imagePath")).replace('\\', '/'), labels,
              member(file, "imageData").is_string()}}};
}

std::optional<Collection> fromJson(const QString& text) {
    static const QRegularExpression telltale(
        R"re("(annotations?|shapes|categories)"\s*:|"file_name")re");
    if (!text.contains(telltale))
        return std::nullopt;
    CocoReader coco;
    const JsonTaker take = [&](const std::string& key, const JsonTree& object) {
        return coco.take(key, object);
    };
    const JsonTree file =
        parseJsonTree(text, QStringView(text).trimmed().startsWith('{') ? take : nullptr);
    if (member(file, "images").is_array() && member(file, "annotations").is_array())
        return std::move(coco).result();
    if (member(file, "shapes").is_array())
        return labelme(file);
    if (!CreateMl::isOne(file))
        return std::nullopt;
    Collection collection;
    for (const JsonTree& entry : file)
        collection.images.push_back({CreateMl::imageName(entry), CreateMl::labelsOf(entry)});
    return collection;
}

} // namespace

std::optional<Collection> Collection::read(const QString& path) {
    if (path.endsWith(".xml", Qt::CaseInsensitive))
        return Cvat::read(readBytes(path, largestMegabytes));
    return fromJson(readText(path, largestMegabytes));
}

} // namespace fvrt
