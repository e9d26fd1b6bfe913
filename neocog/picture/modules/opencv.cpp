/* OpenCV's cascades and YuNet behind a C interface, which OpenCV has lacked since version 4. */
#include "neocog/picture/modules/opencv.h"

#include <cstring>
#include <memory>
#include <mutex>
#include <opencv2/core/ocl.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/objdetect.hpp>

#if __has_include(<opencv2/objdetect/face.hpp>)
#define HAS_YUNET true
#else
#define HAS_YUNET false
#endif

struct ncg_classifier {
    cv::CascadeClassifier cascade;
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
        cv::ocl::setUseOpenCL(false); /* for this thread */
        work();
        return NEOCOG_OK;
    } catch (const std::bad_alloc &) {
        return ncg_fail_memory(error);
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

neocog_status open_classifier(const char *path, bool yunet, ncg_classifier **opened, int *window,
                              ncg_error *error)
{
    return guarded(error, [&] {
        /* Each of our threads has a picture of its own, and the library never prints. */
        static std::once_flag once;
        std::call_once(once, [] {
            cv::setNumThreads(0);
            cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        });
        auto classifier = std::make_unique<ncg_classifier>();
        if (yunet) {
            open_yunet(classifier.get(), path);
        } else if (classifier->cascade.load(path)) {
            *window = classifier->cascade.getOriginalWindowSize().width;
        } else {
            throw std::runtime_error("it holds no cascade");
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
        std::vector<cv::Rect> windows;
        classifier->cascade.detectMultiScale(grey, windows, search->ratio, 0, 0,
                                             cv::Size(search->smallest, 1),
                                             cv::Size(search->largest, search->height));
        for (const cv::Rect2f window : windows) {
            ncg_hit hit = {window.x, window.y, window.width, window.height, {}, 0};
            found(user, &hit);
        }
    });
}

void close_classifier(ncg_classifier *classifier)
{
    delete classifier;
}

} // namespace

NCG_MODULE_TABLE ncg_opencv neocog_module = {{NCG_OPENCV_VERSION, "OpenCV " CV_VERSION},
                                             HAS_YUNET,
                                             open_classifier,
                                             search_picture,
                                             close_classifier};
