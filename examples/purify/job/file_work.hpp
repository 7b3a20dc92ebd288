#pragma once
// Reads one file, purifies its images, and writes the result.

#include <iwmf/core/image_id.hpp>
#include <iwmf/io/image.hpp>

#include "../codecs/picture.hpp"
#include "../console/interrupt.hpp"
#include "../console/report.hpp"
#include "comparison.hpp"
#include "cpus.hpp"
#include "folder.hpp"

namespace purify {

/// What the workers of a job share.
struct Workshop {
  const Options& options;
  const Method& method;
  Report report;
  Cpus cpus;
  Comparison comparison{};
};

inline double mean_squared_error(const iwmf::Image<float>& first, const iwmf::Image<float>& second) {
  const auto [height, width, channels] = first.shape();
  const std::size_t colours = iwmf::colour_channels(channels);
  double sum = 0;
  for (std::size_t pixel = 0; pixel < first.size(); pixel += channels) {
    for (std::size_t i = pixel; i < pixel + colours; ++i) sum += std::pow(first.data()[i] - second.data()[i], 2);
  }
  return sum / static_cast<double>(height * width * colours);
}

class FileWork {
 public:
  FileWork(Workshop& shop, const Task& task, Outcome& outcome, iwmf::Scratch& scratch)
      : shop_(shop), options_(shop.options), task_(task), outcome_(outcome), scratch_(scratch) {}

  void run() && {
    io::InputFile file =
        reading([&] { return is_standard_stream(task_.input) ? io::InputFile(std::cin) : io::InputFile(task_.input); });
    const io::Format own = reading([&] { return io::identify(file.head(io::signature_bytes)); });
    const io::Format usual = is_standard_stream(task_.output) ? output_format(own, options_) : own;
    format_ = task_.format.value_or(io::is_writable(usual) ? usual : io::Format::png);
    if (own == io::Format::npy) {
      purify_array(file);
    } else {
      purify_picture(reading([&] { return read_picture(file); }));
    }
    outcome_.images = errors_.size();
    outcome_.mean_squared_error = std::reduce(errors_.begin(), errors_.end()) / static_cast<double>(errors_.size());
    outcome_.seconds = watch_.seconds();
  }

 private:
  static constexpr std::uint64_t large_file_bytes = std::uint64_t{8} << 20U;

  template <class Read>
  std::invoke_result_t<Read> reading(const Read& read) const {
    return io::naming(task_.input, [&] {
      try {
        return read();
      } catch (const io::TooManyPixels& error) {
        fail(error.what(), "; --max-pixels raises it");
      } catch (const iwmf::Error& error) {
        std::string message = error.what();
        replace_last(message, "NpyOptions::", "--");
        throw iwmf::Error(error.kind(), message);
      }
    });
  }

  void take_cpus(bool all) {
    lease_ = shop_.cpus.take(all);
    watch_ = {};  // the wait was another file's time
  }

  Picture read_picture(io::InputFile& file) {
    io::check_start(file, options_.limits, decode_picture);
    const bool large_file = file.size() > large_file_bytes;
    if (large_file) take_cpus(true);
    const io::Bytes bytes = file.take_all(options_.limits.max_file_bytes);
    return decode_picture(bytes, {options_.limits, [&](iwmf::Size size) {
                                    if (!large_file) take_cpus(is_large(size));
                                  }});
  }

  /// Finds what is wrong with the output before the work, not after it.
  void prepare(iwmf::Size size, std::size_t channels, std::size_t images) {
    io::naming(task_.output, [&] {
      if (format_ != io::Format::npy) io::check_fits(format_, {size.height, size.width, channels});
      prepare_output(task_.output);
    });
    errors_.resize(images);
    if (shop_.method.guard) outcome_.screenings.resize(images);
    outcome_.network_calls = images * shop_.method.purifier.network_calls(size);
    for (const iwmf::Size scale : shop_.method.purifier.scales(size)) {
      outcome_.scales.push_back(std::min(scale.height, scale.width));
    }
    if (outcome_.network_calls > 0) shop_.report.warn_if_shrunk(task_, size);
  }

  void purify_picture(Picture picture) {
    if (!options_.is_data_set()) picture.orientation = 1;
    prepare(fit_within(size_of(picture.image), options_.max_size), picture.image.shape(2), 1);
    picture.image = purify_image(std::move(picture.image), 0, lease_.threads, scratch_);
    // Under --keep-names, --quality is for the JPEG files, and does not make the WebP files beside them lossy.
    const bool lossless =
        format_ == io::Format::webp && options_.keep_names && !options_.format && task_.output != options_.output;
    io::naming(task_.output, [&] {
      write_output(task_.output,
                   encode_picture(std::move(picture), format_, lossless ? std::nullopt : options_.quality));
    });
  }

  void purify_array(io::InputFile& file) {
    const io::NpyImages images =
        reading([&] { return io::NpyImages(io::parse_npy_header(file.head(io::max_npy_header_bytes)), options_.npy); });
    const iwmf::Shape shape = images.shape();
    const iwmf::Size stored{shape[0], shape[1]};
    if (images.count() > 1 && format_ != io::Format::npy) {
      fail(io::path_text(task_.input), ": an array of ", images.count(), " images needs a .npy output");
    }
    // On a device, short arrays share a batch with other files.
    take_cpus(images.count() > shop_.method.images_together || is_large(stored));
    io::NpyArray array = reading([&] { return io::read_npy_array(file, options_.npy); });
    reading([&] { images.check_values(array); });
    const auto image_at = [&](std::size_t index) {
      auto image = iwmf::Image<float>::from_shape(shape);
      images.get(array, index, image.data());
      return image;
    };
    if (format_ != io::Format::npy) return purify_picture({image_at(0)});

    // At its own size the array is purified in place, which leaves its alpha as it is to the last bit.
    const iwmf::Size size = fit_within(stored, options_.max_size);
    prepare(size, shape[2], images.count());
    io::NpyHeader header = array.header();
    io::NpyImages results = images;
    results.resize(header, size);
    std::optional<io::NpyArray> shrunk;
    if (size != stored) shrunk.emplace(header);
    io::NpyArray& target = shrunk ? *shrunk : array;
    const std::size_t channels = shrunk ? shape[2] : iwmf::colour_channels(shape[2]);

    const bool one_by_one = is_large(stored) || (shop_.method.images_together == 1 && images.count() < lease_.threads);
    const std::size_t together = one_by_one ? 1 : std::min(images.count(), lease_.images);
    const std::size_t threads = std::max<std::size_t>(lease_.threads / together, 1);
    std::atomic<std::size_t> next = 0;
    on_threads(together, [&] {
      iwmf::Scratch own;
      for (std::size_t index = next++; index < images.count(); index = next++) {
        if (interrupted()) throw iwmf::Stopped();
        const auto image = purify_image(image_at(index), index, threads, together == 1 ? scratch_ : own);
        results.set(target, index, image.data(), channels);
      }
    });
    io::naming(task_.output, [&] { write_output(task_.output, target.file()); });
  }

  /// Threads may purify different images of the file at once.
  iwmf::Image<float> purify_image(iwmf::Image<float> image, std::size_t index, std::size_t threads,
                                  iwmf::Scratch& scratch) {
    iwmf::RunOptions run{.seed = options_.seed,
                         .image_ids = {iwmf::image_id(task_.name, index)},
                         .threads = threads,
                         .stop = interrupted,
                         .scratch = &scratch};
    const iwmf::Size size = fit_within(size_of(image), options_.max_size);
    // The guard can use this purification only at its own size. At any other, it goes first and needs no copy.
    const std::optional<iwmf::Guard>& guard = shop_.method.guard;
    const bool shared = guard && size == size_of(image) && size == guard->calibration().size;
    if (guard && !shared) outcome_.screenings[index] = reading([&] { return guard->screen(image, run); });
    if (size != size_of(image)) image = iwmf::resize(image, size);
    const Comparison::Place place{task_.order, index};
    const bool compared = !options_.compare.empty() && shop_.comparison.wants(place);
    iwmf::Image<float> panel = compared ? Comparison::panel(image) : iwmf::Image<float>();
    const iwmf::Image<float> original = options_.json || shared ? image : iwmf::Image<float>();

    double shown = 0;
    const auto show = [&](double share) {
      shop_.report.advance(outcome_, (share - shown) / static_cast<double>(errors_.size()));
      shown = share;
    };
    run.on_step = [&](const iwmf::Progress& at) { show(static_cast<double>(at.done) / static_cast<double>(at.total)); };
    image = reading([&] { return shop_.method.purifier(std::move(image), run); });
    run.on_step = nullptr;
    if (shared) outcome_.screenings[index] = reading([&] { return guard->screen(original, image, run); });
    show(1);

    if (options_.json) errors_[index] = mean_squared_error(original, image);
    if (compared) shop_.comparison.add(place, std::move(panel), Comparison::panel(image));
    return image;
  }

  Workshop& shop_;
  const Options& options_;
  const Task& task_;
  Outcome& outcome_;
  iwmf::Scratch& scratch_;
  Cpus::Lease lease_;
  Stopwatch watch_;
  io::Format format_ = io::Format::png;
  std::vector<double> errors_;  ///< For each image.
};

}  // namespace purify
