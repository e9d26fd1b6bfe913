/* Video through FFmpeg's libavformat, libavcodec and libswscale.
 *
 * They are given the one file as a descriptor, with no protocol and no way to open another, and may
 * take it only for a container: a playlist with a video's name reaches nothing. */
#include <errno.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/parseutils.h>
#include <libswscale/swscale.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/video/video.h"

enum { READ_BYTES = 1 << 16, MAX_THREADS = 8, MAX_FRAME_PIXELS = 8192 * 8192, MAX_FAILURES = 1000 };

static const char CONTAINERS[] = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,dv,mxf,nut,"
                                 "yuv4mpegpipe,h264,hevc,m4v";

/* A time further out than this is damage. */
static const double MAX_SECONDS = 1e7;

typedef struct {
    int descriptor;
    AVIOContext *input;
    AVFormatContext *container;
    AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *latest, *held, *converted;
    struct SwsContext *scaler;
    bool has_latest, drained;
    double origin;    /* what the file's clock reads at the beginning */
    double last_time; /* of the latest frame */
    double period;    /* of a usual frame */
    double last_end;  /* of the packets so far, by the file's clock */
} decoder;

static int read_bytes(void *user, uint8_t *bytes, int size)
{
    ssize_t count;
    while ((count = read(((decoder *)user)->descriptor, bytes, (size_t)size)) < 0 &&
           errno == EINTR) {
    }
    return count > 0 ? (int)count : count == 0 ? AVERROR_EOF : AVERROR(errno);
}

static int64_t seek_bytes(void *user, int64_t offset, int whence)
{
    int descriptor = ((decoder *)user)->descriptor;
    struct stat about;
    if (whence & AVSEEK_SIZE) {
        return fstat(descriptor, &about) == 0 ? about.st_size : -1;
    }
    return lseek(descriptor, offset, whence & ~AVSEEK_FORCE);
}

static int refuse_to_open(AVFormatContext *container, AVIOContext **input, const char *address,
                          int flags, AVDictionary **options)
{
    (void)container, (void)input, (void)address, (void)flags, (void)options;
    return AVERROR(EPERM);
}

static void close_video(void *handle)
{
    decoder *self = handle;
    sws_freeContext(self->scaler);
    av_frame_free(&self->latest);
    av_frame_free(&self->held);
    av_frame_free(&self->converted);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->codec);
    avformat_close_input(&self->container);
    if (self->input) {
        av_freep(&self->input->buffer);
    }
    avio_context_free(&self->input);
    av_free(self);
}

static neocog_status report(int code, ncg_error *error)
{
    if (code >= 0) {
        return NEOCOG_OK;
    }
    if (code == AVERROR(ENOMEM)) {
        return ncg_fail_memory(error);
    }
    if (code == AVERROR_DECODER_NOT_FOUND) {
        return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                        "this libavcodec has no decoder for it; install a fuller FFmpeg");
    }
    return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s",
                    code == AVERROR_STREAM_NOT_FOUND ? "it holds no moving picture"
                    : code == AVERROR(EIO)           ? "it is cut short, or cannot be read"
                                                     : "it is damaged, or of another kind");
}

static int open_container(decoder *self)
{
    uint8_t *buffer = av_malloc(READ_BYTES);
    self->input =
        buffer ? avio_alloc_context(buffer, READ_BYTES, 0, self, read_bytes, NULL, seek_bytes)
               : NULL;
    if (!self->input) {
        av_free(buffer);
        return AVERROR(ENOMEM);
    }
    AVFormatContext *container = self->container = avformat_alloc_context();
    if (!container || !(container->format_whitelist = av_strdup(CONTAINERS)) ||
        !(container->protocol_whitelist = av_strdup("none"))) {
        return AVERROR(ENOMEM);
    }
    container->pb = self->input;
    container->io_open = refuse_to_open;
    return avformat_open_input(&self->container, "", NULL, NULL);
}

static int choose_stream(decoder *self, const AVCodec **codec)
{
    AVFormatContext *container = self->container;
    int code = avformat_find_stream_info(container, NULL);
    code = code < 0 ? code : av_find_best_stream(container, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
    if (code < 0) {
        return code;
    }
    self->stream = container->streams[code];
    for (unsigned i = 0; i < container->nb_streams; i++) {
        container->streams[i]->discard = (int)i == code ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    }
    *codec = avcodec_find_decoder(self->stream->codecpar->codec_id);
    return self->stream->disposition & AV_DISPOSITION_ATTACHED_PIC ? AVERROR_STREAM_NOT_FOUND
           : *codec                                                ? 0
                                                                   : AVERROR_DECODER_NOT_FOUND;
}

static int open_codec(decoder *self, int threads)
{
    const AVCodec *codec = NULL;
    int code = choose_stream(self, &codec);
    if (code < 0) {
        return code;
    }
    if (!(self->codec = avcodec_alloc_context3(codec)) || !(self->packet = av_packet_alloc()) ||
        !(self->latest = av_frame_alloc()) || !(self->held = av_frame_alloc()) ||
        !(self->converted = av_frame_alloc())) {
        return AVERROR(ENOMEM);
    }
    code = avcodec_parameters_to_context(self->codec, self->stream->codecpar);
    self->codec->thread_count = NCG_MIN(threads, MAX_THREADS);
    self->codec->max_pixels = MAX_FRAME_PIXELS;
    self->codec->pkt_timebase = self->stream->time_base;
    return code < 0 ? code : avcodec_open2(self->codec, codec, NULL);
}

static double seconds_of(const decoder *self, int64_t stamp)
{
    return (double)stamp * av_q2d(self->stream->time_base);
}

/* Of the pictures alone, where that can be told; else 0. Matroska has it as a tag. */
static double stated_duration(const decoder *self)
{
    const AVDictionaryEntry *tag = av_dict_get(self->stream->metadata, "DURATION", NULL, 0);
    int64_t microseconds = self->container->nb_streams == 1 ? self->container->duration : 0;
    if (self->container->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE) {
        return 0;
    }
    if (self->stream->duration > 0) {
        return seconds_of(self, self->stream->duration);
    }
    if (tag && av_parse_time(&microseconds, tag->value, 1) < 0) {
        return 0;
    }
    return (double)microseconds / AV_TIME_BASE - self->origin;
}

static void find_timing(decoder *self, ncg_video_facts *facts)
{
    const AVFormatContext *container = self->container;
    AVRational rate = av_guess_frame_rate(self->container, self->stream, NULL);
    self->period = rate.num > 0 && rate.den > 0 ? 1 / av_q2d(rate) : 1.0 / 25;
    self->origin =
        container->start_time != AV_NOPTS_VALUE ? (double)container->start_time / AV_TIME_BASE : 0;
    self->last_time = self->last_end = -INFINITY;
    facts->duration = fmin(fmax(stated_duration(self), 0), MAX_SECONDS);
}

/* Apple's is by the camera's clock, and the usual one in UTC. */
static void find_date(const decoder *self, ncg_video_facts *facts)
{
    const AVDictionary *metadata = self->container->metadata;
    const AVDictionaryEntry *date =
        av_dict_get(metadata, "com.apple.quicktime.creationdate", NULL, 0);
    date = date ? date : av_dict_get(metadata, "creation_time", NULL, 0);
    snprintf(facts->date, sizeof facts->date, "%s", date ? date->value : "");
}

static neocog_status open_video(int descriptor, int threads, void **handle, ncg_video_facts *facts,
                                ncg_error *error)
{
    decoder *self = *handle = av_mallocz(sizeof *self);
    if (!self) {
        return ncg_fail_memory(error);
    }
    self->descriptor = descriptor;
    NCG_TRY(report(open_container(self), error));
    find_date(self, facts);
    if (threads > 0) {
        NCG_TRY(report(open_codec(self, threads), error));
        find_timing(self, facts);
    }
    return NEOCOG_OK;
}

static void seek(void *handle, double time)
{
    decoder *self = handle;
    double stamp = (fmin(time, MAX_SECONDS) + self->origin) / av_q2d(self->stream->time_base);
    av_seek_frame(self->container, self->stream->index, llround(stamp), AVSEEK_FLAG_BACKWARD);
}

/* The display matrix takes (x, y) to (a x + c y, b x + d y). */
static int orientation_of(const AVStream *stream)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData *side =
        av_packet_side_data_get(stream->codecpar->coded_side_data,
                                stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    const int32_t *matrix = side ? (const int32_t *)side->data : NULL;
#else
    const int32_t *matrix =
        (const int32_t *)av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
    if (!matrix) {
        return 1;
    }
    double a = matrix[0];
    double b = matrix[1];
    double c = matrix[3];
    double d = matrix[4];
    static const int orientations[2][2][2] = {{{1, 4}, {2, 3}}, {{5, 6}, {8, 7}}};
    return fabs(a) >= fabs(b) ? orientations[0][a < 0][d < 0] : orientations[1][b < 0][c < 0];
}

/* Gives the codec the stream's next packet, or tells it that there are no more. */
static void feed_codec(decoder *self, bool *damaged)
{
    AVPacket *packet = self->packet;
    int code;
    while ((code = av_read_frame(self->container, packet)) >= 0 &&
           packet->stream_index != self->stream->index) {
        av_packet_unref(packet);
    }
    self->drained = code < 0;
    *damaged |= code < 0 ? code != AVERROR_EOF : (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    if (code >= 0 && packet->pts != AV_NOPTS_VALUE) {
        self->last_end = fmax(self->last_end,
                              seconds_of(self, packet->pts) + seconds_of(self, packet->duration));
    }
    if (code < 0 || packet->size > 0) {
        *damaged |= avcodec_send_packet(self->codec, code < 0 ? NULL : packet) < 0;
    }
    av_packet_unref(packet);
}

/* Times never go back: where recordings were joined, the clock may. */
static double time_of(decoder *self)
{
    int64_t stamp = self->latest->best_effort_timestamp;
    double following = fmax(self->last_time + self->period, 0);
    double time = stamp == AV_NOPTS_VALUE ? following : seconds_of(self, stamp) - self->origin;
    if (time < self->last_time - 1) {
        self->origin -= following - time;
        self->last_end = -INFINITY;
        time = following;
    }
    return self->last_time = time < MAX_SECONDS ? fmax(fmax(time, self->last_time), 0) : following;
}

static ncg_size size_of(const decoder *self)
{
    AVFrame *frame = self->latest;
    double shape = av_q2d(av_guess_sample_aspect_ratio(self->container, self->stream, frame));
    double width = shape > 0.25 && shape < 4 ? frame->width * shape : frame->width;
    return (ncg_size){(int)fmax(round(width), 1), frame->height};
}

static bool next(void *handle, ncg_video_frame *frame, bool *damaged)
{
    decoder *self = handle;
    if (self->has_latest) {
        av_frame_unref(self->held);
        av_frame_move_ref(self->held, self->latest);
        self->has_latest = false;
    }
    int code;
    for (int failures = 0; (code = avcodec_receive_frame(self->codec, self->latest)) < 0;) {
        if (code == AVERROR(EAGAIN) && !self->drained) {
            feed_codec(self, damaged);
        } else if (code == AVERROR_EOF || failures++ == MAX_FAILURES) {
            return false;
        } else {
            *damaged = true;
        }
    }
    self->has_latest = true;
    *damaged |= self->latest->decode_error_flags != 0;
    double time = time_of(self);
    double rest = self->last_end - self->origin - time;
    *frame = (ncg_video_frame){time, rest > 0 ? rest : self->period, size_of(self),
                               orientation_of(self->stream)};
    return true;
}

/* libswscale may write past the end of a row, so it gets padded rows of its own. */
static bool convert(void *handle, ncg_picture *picture)
{
    decoder *self = handle;
    const AVFrame *frame = self->held;
    AVFrame *rgb = self->converted;
    if (!rgb->data[0] || rgb->width != picture->width || rgb->height != picture->height) {
        av_frame_unref(rgb);
        rgb->format = AV_PIX_FMT_RGB24;
        rgb->width = picture->width;
        rgb->height = picture->height;
        if (av_frame_get_buffer(rgb, 0) < 0) {
            return false;
        }
    }
    self->scaler =
        sws_getCachedContext(self->scaler, frame->width, frame->height, frame->format, rgb->width,
                             rgb->height, AV_PIX_FMT_RGB24, SWS_BILINEAR, NULL, NULL, NULL);
    if (!self->scaler) {
        return false;
    }
    const int *colours = sws_getCoefficients(frame->colorspace);
    sws_setColorspaceDetails(self->scaler, colours, frame->color_range == AVCOL_RANGE_JPEG, colours,
                             1, 0, 1 << 16, 1 << 16);
    sws_scale(self->scaler, (const uint8_t *const *)frame->data, frame->linesize, 0, frame->height,
              rgb->data, rgb->linesize);
    for (int y = 0; y < picture->height; y++) {
        memcpy(ncg_picture_at(picture, 0, y), rgb->data[0] + (size_t)y * rgb->linesize[0],
               (size_t)3 * picture->width);
    }
    return true;
}

/* There is one setting for the whole process. */
__attribute__((constructor)) static void keep_quiet(void)
{
    av_log_set_level(AV_LOG_QUIET);
}

NCG_MODULE_TABLE ncg_video_library neocog_module = {
    {NCG_VIDEO_VERSION, "FFmpeg"}, open_video, close_video, seek, next, convert};
