#include "bridge/host_traffic.h"

#include <algorithm>
#include <iterator>

namespace dg {
namespace {

// The count of data that an upload after a read went into: any part of it taints the whole.
constexpr int64_t kWhole = INT64_MAX / 2;

}  // namespace

std::optional<HostTraffic::Origin> HostTraffic::origin_of(const Data &data) const {
  const auto found = marks_.find(data.id());
  if (found == marks_.end() || found->second.data.count < data.count) return std::nullopt;
  return found->second.origin;
}

void HostTraffic::mark(const Data &data, int64_t count, Origin origin) {
  Mark &mark =
      marks_.try_emplace(data.id(), Mark{{data.owner, 0, data.inexact}, origin}).first->second;
  mark.data.count = std::min(kWhole, mark.data.count + count);
  mark.origin = std::max(mark.origin, origin);
}

void HostTraffic::mark_upload(const Data &data, bool after_read) {
  mark(data, after_read ? kWhole : data.count, after_read ? Origin::upload : Origin::constant);
}

// What is made from the host's data alone is the host's too, however it is joined, cast or viewed.
void HostTraffic::follow(const Step &step) {
  std::optional<Origin> strongest;
  std::vector<const void *> unmarked;
  for (const Data &source : step.sources) {
    const std::optional<Origin> origin = origin_of(source);
    if (!origin) unmarked.push_back(source.id());
    strongest = std::max(strongest, origin);
  }
  for (const Data &result : step.results) {
    const auto is_result = [&](const Data &source) { return source.id() == result.id(); };
    const auto is_other = [&](const void *id) { return id != result.id(); };
    if (std::any_of(unmarked.begin(), unmarked.end(), is_other)) {
      const auto found = marks_.find(result.id());
      if (found != marks_.end() && found->second.data.count != kWhole) marks_.erase(found);
    } else if (strongest && unmarked.empty()) {
      const bool aliases = std::any_of(step.sources.begin(), step.sources.end(), is_result);
      mark(result, aliases ? 0 : result.count, *strongest);
    } else if (step.fills && result.count == 1 && has_read()) {
      // A longer fill is how honest kernels prepare a result, which they then write unseen.
      mark(result, 1, Origin::number);
    }
  }
}

void HostTraffic::add(const Step &step) {
  follow(step);
  for (const Upload &upload : step.uploads) {
    uploads_.push_back({upload.data, upload.after_read || has_read()});
    mark_upload(upload.data, uploads_.back().after_read);
  }
  if (step.read.count > 0)
    read_ = {read_.count + step.read.count, read_.at_once || step.read.at_once, step.read.from};
}

// Sizes prove nothing here: only this op's own operand and results tie the other thread to it.
void HostTraffic::add_concurrent(const Step &step) {
  follow(step);
  for (const Upload &upload : step.uploads)
    mark_upload(upload.data, has_read() || concurrent_download_);
  concurrent_download_ = concurrent_download_ || step.read.at_once;
  if (step.read.from == largest_.id) concurrent_reads_ += step.read.count;
}

void HostTraffic::summarize(Step &step, bool has_host_operand) const {
  step.read = read_;
  std::copy_if(uploads_.begin(), uploads_.end(), std::back_inserter(step.uploads),
               [&](const Upload &upload) { return upload.after_read || has_host_operand; });
}

bool HostTraffic::host_has_operand() const {
  return largest_.count > 1 && read_.count + concurrent_reads_ >= largest_.count;
}

bool HostTraffic::came_back(const Data &result) const {
  const std::optional<Origin> origin = origin_of(result);
  if (origin == Origin::number && host_has_operand()) return true;
  if (origin == Origin::upload && (downloaded() || concurrent_download_)) return true;
  if (!downloaded()) return false;
  // The result's size and kind are enough, since the last step may be unseen or use an operand.
  int64_t total = 0;
  for (const Upload &upload : uploads_) {
    if (!upload.after_read || upload.data.inexact != result.inexact) continue;
    if (upload.data.count == result.count) return true;
    total += upload.data.count;
  }
  return total > 0 && total == result.count;
}

bool HostTraffic::anything_came_back() const {
  const auto after_read = [](const Upload &upload) { return upload.after_read; };
  if (downloaded() && std::any_of(uploads_.begin(), uploads_.end(), after_read)) return true;
  const auto operand = marks_.find(largest_.id);
  return host_has_operand() && operand != marks_.end() && operand->second.origin == Origin::upload;
}

bool HostTraffic::was_uploaded(const Data &result) const {
  const std::optional<Origin> origin = origin_of(result);
  return origin && origin != Origin::number;
}

}  // namespace dg
