#pragma once
// The model's answers for each photo, before and after purification.

#include <iwmf/guard/align.hpp>
#include <iwmf/guard/usability.hpp>
#include <iwmf/purifiers/any_purifier.hpp>

namespace iwmf::detail::guard {

struct Pipeline {
  const GuardedModel& model;
  const AnyPurifier<float>& purifier;
  Size size;
  std::size_t width = 0;  ///< Of the model's outputs; 0 until it is known.
  const GuardedModel* hardened = nullptr;
  const Detector* detector = nullptr;
  double exposure = 0;    ///< That dim photos are brightened to, for the purifier.
  bool distilled = true;  ///< Whether the purifier may use its students.

  /// The outputs for the raw photos alone, and their qualities.
  [[nodiscard]] ModelOutputs raw_outputs(const Photos& photos, std::vector<Quality>& qualities) {
    auto all = ModelOutputs::from_shape({0, width});
    for (std::size_t first = 0; first < photos.size(); first += photos_together(size)) {
      auto batch = rgb_batch(std::min(photos_together(size), photos.size() - first));
      for (std::size_t i = 0; i < batch.shape(0); ++i)
        qualities.push_back(put(checked_photo(photos, first + i), batch, i));
      const ModelOutputs outputs = run_model(batch);
      if (first == 0) all.resize({photos.size(), width});
      std::copy_n(outputs.data(), outputs.size(), all.data() + first * width);
    }
    return all;
  }

  /// Calls `visit(index, answer)` in order. For a few photos at a time, the model gets one batch: the raw ones,
  /// then the purified. `ready`, if it is not null, holds them purified already.
  void for_each_answer(const Photos& photos, const Photos* ready, const RunOptions& given,
                       const std::function<void(std::size_t, const Answer&)>& visit) {
    if (ready != nullptr && ready->size() != photos.size()) {
      fail("got ", ready->size(), " purified images for ", photos.size(), " images");
    }
    const RunOptions options = settled(given, photos.size());
    // The thresholds hold only for what was purified as in the calibration: in colour, at its size and exposure.
    if (ready != nullptr && (detector != nullptr || !distilled || purifier.scales(size) != std::vector{size}))
      ready = nullptr;
    Scratch scratch;
    for (std::size_t first = 0; first < photos.size(); first += photos_together(size)) {
      if (options.stop && options.stop()) throw Stopped();
      const std::size_t count = std::min(photos_together(size), photos.size() - first);
      auto both = rgb_batch(2 * count);
      std::vector<std::size_t> unpurified;
      std::vector<Quality> qualities;
      std::vector<float> gains;
      for (std::size_t i = 0; i < count; ++i) {
        const Image<float> photo = checked_photo(photos, first + i);
        qualities.push_back(put(photo, both, i));
        gains.push_back(gain_for(image_values(both, i), exposure));
        if (ready != nullptr && size_of(photo) == size && photo.shape(2) >= 3 && gains[i] == 1) {
          put_photo(purified_like(photo, *ready, first + i), both, count + i);
        } else {
          unpurified.push_back(i);
        }
      }
      purify_into_second_half(both, unpurified, gains, part_of(options, first, unpurified, scratch));
      const ModelOutputs outputs = run_model(both);
      ModelOutputs robust;
      if (hardened != nullptr) {
        auto raw = rgb_batch(count);
        std::copy_n(both.data(), raw.size(), raw.data());
        robust = (*hardened)(raw, width);
      }
      for (std::size_t i = 0; i < count; ++i) {
        const Row rgb = image_values(both, i);
        const double noise = colour_noise(rgb, size);
        visit(first + i, {row_of(outputs, i), row_of(outputs, count + i), noise, qualities[i],
                          hardened != nullptr ? row_of(robust, i) : Row(), gains[i] * blotches(rgb, size, noise)});
      }
    }
  }

  /// Puts the photo in a batch as the model takes it: with a detector, its largest face.
  Quality put(const Image<float>& photo, Batch<float>& batch, std::size_t index) const {
    const std::vector<Similarity> faces = faces_in(photo);
    const auto larger = [](const Similarity& a, const Similarity& b) {
      return std::abs(a.factor) < std::abs(b.factor);
    };
    if (faces.empty()) {
      put_photo(photo, batch, index);
    } else {
      put_photo(warp(photo, *std::min_element(faces.begin(), faces.end(), larger), size), batch, index);
    }
    Quality quality = quality_of(image_values(batch, index), size, faces.empty() ? size_of(photo) : size);
    if (detector != nullptr) quality.faces = faces.size();
    return quality;
  }

  [[nodiscard]] Batch<float> rgb_batch(std::size_t count) const {
    return empty_batch<float>(count, {size.height, size.width, 3});
  }

 private:
  [[nodiscard]] std::vector<Similarity> faces_in(const Image<float>& photo) const {
    if (detector == nullptr) return {};
    if (photo.shape(2) != 3) {
      auto rgb = empty_batch<float>(1, {photo.shape(0), photo.shape(1), 3});
      put_photo(photo, rgb, 0);
      return faces_in(only_image(std::move(rgb)));
    }
    std::vector<Similarity> faces;
    for (const Landmarks& landmarks : (*detector)(photo)) {
      faces.push_back(blaming_the_model([&] { return similarity_in(photo, landmarks, size); }));
    }
    return faces;
  }

  ModelOutputs run_model(const Batch<float>& images) {
    ModelOutputs outputs = model(images, width);
    width = outputs.shape(1);
    return outputs;
  }

  static Image<float> purified_like(const Image<float>& photo, const Photos& ready, std::size_t index) {
    Image<float> purified = checked_photo(ready, index);
    if (size_of(purified) != size_of(photo) || purified.shape(2) < 3) {
      fail("image ", index, " is ", shape_text(photo.shape()), ", but purified it is ", shape_text(purified.shape()));
    }
    return purified;
  }

  /// It keeps the stream, so that a photo is purified just as the purifier alone would do it.
  RunOptions part_of(const RunOptions& whole, std::size_t first, const std::vector<std::size_t>& chosen,
                     Scratch& scratch) const {
    RunOptions part{.seed = whole.seed,
                    .threads = whole.threads,
                    .stop = whole.stop,
                    .stream = whole.stream,
                    .noise = whole.noise,
                    .scratch = whole.scratch != nullptr ? whole.scratch : &scratch,
                    .single_scale = true,
                    .distilled = distilled};
    for (const std::size_t i : chosen) part.image_ids.push_back(whole.image_ids[first + i]);
    if (whole.on_step) {
      part.on_step = [&whole, first, count = chosen.size()](const Progress& progress) {
        const std::size_t each = progress.total / count;
        whole.on_step({first * each + progress.done, std::max(whole.image_ids.size() * each, progress.total)});
      };
    }
    return part;
  }

  void purify_into_second_half(Batch<float>& both, const std::vector<std::size_t>& chosen,
                               const std::vector<float>& gains, const RunOptions& options) const {
    if (chosen.empty()) return;
    auto batch = rgb_batch(chosen.size());
    const std::size_t values = element_count(image_shape(batch));
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const Row raw = image_values(both, chosen[i]);
      std::transform(raw.begin(), raw.end(), image_values(batch, i).begin(),
                     [gain = gains[chosen[i]]](float value) { return std::min(gain * value, 1.0F); });
    }
    batch = purifier.batch(std::move(batch), options);
    // A model may turn NaN into an ordinary answer, as a ReLU can.
    if (!all_finite(batch)) fail(ErrorKind::bad_model, "the purifier returned a NaN or an infinity");
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      std::copy_n(image_values(batch, i).data(), values, image_values(both, both.shape(0) / 2 + chosen[i]).data());
    }
  }
};

}  // namespace iwmf::detail::guard
