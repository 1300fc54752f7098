// Follows data between the device and the host during one op. docs/fallbacks.md states the rules.
#ifndef DG_BRIDGE_HOST_TRAFFIC_H
#define DG_BRIDGE_HOST_TRAFFIC_H

#include <c10/util/intrusive_ptr.h>

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace dg {

// The elements of a device tensor.
struct Data {
  // Its storage, or else the tensor. It is freed as usual, but no later one takes its address.
  c10::weak_intrusive_ptr<c10::intrusive_ptr_target> owner;
  int64_t count;
  bool inexact;

  const void *id() const { return owner._unsafe_get_target(); }
};

struct Upload {
  Data data;
  bool after_read;
};

// What went to the host.
struct Read {
  int64_t count = 0;
  bool at_once = false;        // some copy had more than one element
  const void *from = nullptr;  // the id of the last data read
};

// A finished op, as the op that called it sees it.
struct Step {
  Read read;
  std::vector<Upload> uploads;
  std::vector<Data> sources, results;
  bool fills = false;  // it writes a number to its results
};

// An op's largest operand on the device.
struct Operand {
  const void *id = nullptr;
  int64_t count = 0;
};

class HostTraffic {
 public:
  explicit HostTraffic(Operand largest) : largest_(largest) {}

  void add(const Step &step);
  // A step of another thread, which may or may not be working for this op.
  void add_concurrent(const Step &step);
  // Puts what concerns the op's caller in the op's own step.
  void summarize(Step &step, bool has_host_operand) const;

  // The host has read an operand's worth of elements: more than a range check or sizes need.
  bool host_has_operand() const;
  // Data went to the host, and this result came from there.
  bool came_back(const Data &result) const;
  // The same, for an op that writes to its operands and has no result.
  bool anything_came_back() const;
  // All of it was uploaded, whether or not anything was read first.
  bool was_uploaded(const Data &result) const;

 private:
  // From the weakest sign of a fallback to the strongest.
  enum class Origin : uint8_t { constant, number, upload };
  // How many elements of some data were made from nothing but what the host supplied.
  struct Mark {
    Data data;
    Origin origin;
  };

  bool downloaded() const { return read_.at_once || host_has_operand(); }
  bool has_read() const { return read_.count + concurrent_reads_ > 0; }
  std::optional<Origin> origin_of(const Data &data) const;
  void mark(const Data &data, int64_t count, Origin origin);
  void mark_upload(const Data &data, bool after_read);
  void follow(const Step &step);

  Operand largest_;
  Read read_;
  int64_t concurrent_reads_ = 0;  // elements of the largest operand
  bool concurrent_download_ = false;
  std::vector<Upload> uploads_;
  std::unordered_map<const void *, Mark> marks_;
};

}  // namespace dg

#endif
