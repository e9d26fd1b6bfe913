/* OpenCV's cascades and YuNet behind a C interface, which OpenCV has lacked since version 4. */
#include "neocog/face/modules/opencv.h"

#include <cstring>
#include <memory>
#include <opencv2/objdetect.hpp>

#include "neocog/face/modules/opencv_guest.hpp"

/* OpenCV 5 has its cascades among the extra modules, which not every installation has. */
#if CV_VERSION_MAJOR < 5
#define HAS_CASCADES true
#elif __has_include(<opencv2/xobjdetect.hpp>)
#include <opencv2/xobjdetect.hpp>
#define HAS_CASCADES true
#else
#define HAS_CASCADES false
#endif

#if __has_include(<opencv2/objdetect/face.hpp>)
#define HAS_YUNET true
#else
#define HAS_YUNET false
#endif

struct ncg_classifier {
    ncg::OpenCvGuest guest;
#if HAS_CASCADES
    cv::CascadeClassifier cascade;
#endif
#if HAS_YUNET
    cv::Ptr<cv::FaceDetectorYN> yunet;
#endif
};

namespace
{

/* No exception may reach C. */
template <typename Work> neocog_status guarded(ncg_error *error, Work work)
{
    try {
        work();
        return NEOCOG_OK;
    } catch (const std::bad_alloc &) {
        return ncg_fail_memory(error);
    } catch (const std::system_error &) {
        return ncg_fail(error, NEOCOG_ERROR_MEMORY,
                        "no thread could be started for OpenCV; raise the limit on processes or "
                        "memory");
    } catch (const cv::Exception &failure) {
        if (failure.code == cv::Error::StsNoMem) {
            return ncg_fail_memory(error);
        }
        return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%.*s",
                        static_cast<int>(std::strcspn(failure.err.c_str(), "\n")),
                        failure.err.c_str());
    } catch (const std::exception &failure) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s", failure.what());
    }
}

#if HAS_YUNET
void search_yunet(ncg_classifier *classifier, const cv::Mat &grey, ncg_hit_fn *found, void *user)
{
    cv::Mat colour, faces;
    cv::merge(std::vector<cv::Mat>(3, grey), colour);
    classifier->yunet->setInputSize(grey.size());
    classifier->yunet->detect(colour, faces);
    for (int row = 0; row < faces.rows; row++) {
        ncg_hit hit;
        std::memcpy(&hit, faces.ptr<float>(row), sizeof hit);
        found(user, &hit);
    }
}

void open_yunet(ncg_classifier *classifier, const char *path)
{
    const float least_score = 0.6F;
    const cv::Mat blank = cv::Mat::zeros(64, 64, CV_8U);
    classifier->yunet = cv::FaceDetectorYN::create(path, "", blank.size(), least_score);
    /* Another network loads as well, and fails only when it runs. */
    search_yunet(
        classifier, blank, [](void *, const ncg_hit *) {}, nullptr);
}
#else
void open_yunet(ncg_classifier *, const char *)
{
    throw std::runtime_error("YuNet needs OpenCV 4.5.4 or later");
}
#endif

#if HAS_CASCADES
void search_cascade(ncg_classifier *classifier, const cv::Mat &grey, const ncg_search *search,
                    ncg_hit_fn *found, void *user)
{
    std::vector<cv::Rect> windows;
    classifier->cascade.detectMultiScale(grey, windows, search->ratio, 0, 0,
                                         cv::Size(search->smallest, 1),
                                         cv::Size(search->largest, search->height));
    for (const cv::Rect2f window : windows) {
        ncg_hit hit = {window.x, window.y, window.width, window.height, {}, 0};
        found(user, &hit);
    }
}

/* Returns the width of its window. */
int open_cascade(ncg_classifier *classifier, const char *path)
{
    if (!classifier->cascade.load(path)) {
        throw std::runtime_error("it holds no cascade");
    }
    return classifier->cascade.getOriginalWindowSize().width;
}
#else
int open_cascade(ncg_classifier *, const char *)
{
    throw std::runtime_error("cascades need the module xobjdetect of opencv_contrib");
}
#endif

neocog_status open_classifier(const char *path, bool yunet, ncg_classifier **opened, int *window,
                              ncg_error *error)
{
    return guarded(error, [&] {
        auto classifier = std::make_unique<ncg_classifier>();
        if (yunet) {
            open_yunet(classifier.get(), path);
        } else {
            *window = open_cascade(classifier.get(), path);
        }
        *opened = classifier.release();
    });
}

neocog_status search_picture(ncg_classifier *classifier, const ncg_search *search,
                             ncg_hit_fn *found, void *user, ncg_error *error)
{
    return guarded(error, [&] {
        cv::Mat grey(search->height, search->width, CV_8U, const_cast<uint8_t *>(search->pixels));
#if HAS_YUNET
        if (classifier->yunet) {
            search_yunet(classifier, grey, found, user);
            return;
        }
#endif
#if HAS_CASCADES
        search_cascade(classifier, grey, search, found, user);
#endif
    });
}

void close_classifier(ncg_classifier *classifier)
{
    delete classifier;
}

} // namespace

NCG_MODULE_TABLE ncg_opencv neocog_module = {{NCG_OPENCV_VERSION, "OpenCV " CV_VERSION},
                                             HAS_CASCADES,
                                             HAS_YUNET,
                                             open_classifier,
                                             search_picture,
                                             close_classifier};
