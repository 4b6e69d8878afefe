#include "bindings.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <type_traits>

namespace random_calls {

/// These two mirror the derived types in fortran_call.inc.
struct FortranBuffer {
  void* address;
  const void* counts;
  const void* displacements;
  const MPI_Fint* types;
  MPI_Fint in_place;
  MPI_Fint bottom;
  MPI_Fint count;
  MPI_Fint type;
};

struct FortranCall {
  std::array<char, 24> name;
  FortranBuffer send;
  FortranBuffer receive;
  MPI_Fint peers;
  MPI_Fint comm;
  MPI_Fint op;
  MPI_Fint root;
  MPI_Fint tag;
  MPI_Fint request;
  MPI_Fint new_comm;
  MPI_Fint error;
};

extern "C" {
void call_through_mpif_h(FortranCall*);
void call_through_mpi(FortranCall*);
void call_through_mpi_f08(FortranCall*);
/// Null unless fortran.F90 was compiled with LARGE_COUNTS.
[[gnu::weak]] void call_through_mpi_f08_large(FortranCall*);
}

namespace {

// A function, or its large-count form if `Count` is MPI_Count.
#if MPI_VERSION >= 4
#define FOR_COUNT(function) \
  std::get<std::is_same_v<Count, int> ? 0 : 1>(std::pair(&(function), &(function##_c)))
#else
#define FOR_COUNT(function) function
#endif

template <class T>
const T* array_or_null(const std::vector<T>& array) {
  return array.empty() ? nullptr : array.data();
}

void* c_address(const BufferArguments& buffer) {
  return buffer.bottom ? MPI_BOTTOM : buffer.address;
}

template <class Count, class Displacement>
int invoke_in_c(Call& call, const Count* scounts, const Displacement* sdispls, const Count* rcounts,
                const Displacement* rdispls) {
  void* const sbuf = c_address(call.send);
  void* const rbuf = c_address(call.receive);
  const Count scount = call.send.count;
  const Count rcount = call.receive.count;
  MPI_Datatype stype = call.send.type;
  MPI_Datatype rtype = call.receive.type;
  MPI_Comm comm = call.comm;
  MPI_Op op = call.op;
  MPI_Request* const request = &call.request;
  const int root = call.root;
  switch (call.function) {
    using enum Function;
    case barrier: return MPI_Barrier(comm);
    case bcast: return FOR_COUNT(MPI_Bcast)(rbuf, rcount, rtype, root, comm);
    case gather: return FOR_COUNT(MPI_Gather)(sbuf, scount, stype, rbuf, rcount, rtype, root, comm);
    case gatherv:
      return FOR_COUNT(MPI_Gatherv)(sbuf, scount, stype, rbuf, rcounts, rdispls, rtype, root, comm);
    case scatter:
      return FOR_COUNT(MPI_Scatter)(sbuf, scount, stype, rbuf, rcount, rtype, root, comm);
    case scatterv:
      return FOR_COUNT(MPI_Scatterv)(sbuf, scounts, sdispls, stype, rbuf, rcount, rtype, root,
                                     comm);
    case allgather: return FOR_COUNT(MPI_Allgather)(sbuf, scount, stype, rbuf, rcount, rtype, comm);
    case allgatherv:
      return FOR_COUNT(MPI_Allgatherv)(sbuf, scount, stype, rbuf, rcounts, rdispls, rtype, comm);
    case alltoall: return FOR_COUNT(MPI_Alltoall)(sbuf, scount, stype, rbuf, rcount, rtype, comm);
    case alltoallv:
      return FOR_COUNT(MPI_Alltoallv)(sbuf, scounts, sdispls, stype, rbuf, rcounts, rdispls, rtype,
                                      comm);
    case alltoallw:
      return FOR_COUNT(MPI_Alltoallw)(sbuf, scounts, sdispls, array_or_null(call.send.types), rbuf,
                                      rcounts, rdispls, array_or_null(call.receive.types), comm);
    case reduce: return FOR_COUNT(MPI_Reduce)(sbuf, rbuf, rcount, rtype, op, root, comm);
    case allreduce: return FOR_COUNT(MPI_Allreduce)(sbuf, rbuf, rcount, rtype, op, comm);
    case reduce_scatter: return FOR_COUNT(MPI_Reduce_scatter)(sbuf, rbuf, rcounts, rtype, op, comm);
    case reduce_scatter_block:
      return FOR_COUNT(MPI_Reduce_scatter_block)(sbuf, rbuf, rcount, rtype, op, comm);
    case scan: return FOR_COUNT(MPI_Scan)(sbuf, rbuf, rcount, rtype, op, comm);
    case exscan: return FOR_COUNT(MPI_Exscan)(sbuf, rbuf, rcount, rtype, op, comm);
    case ibarrier: return MPI_Ibarrier(comm, request);
    case ibcast: return FOR_COUNT(MPI_Ibcast)(rbuf, rcount, rtype, root, comm, request);
    case igather:
      return FOR_COUNT(MPI_Igather)(sbuf, scount, stype, rbuf, rcount, rtype, root, comm, request);
    case iscatter:
      return FOR_COUNT(MPI_Iscatter)(sbuf, scount, stype, rbuf, rcount, rtype, root, comm, request);
    case iallgather:
      return FOR_COUNT(MPI_Iallgather)(sbuf, scount, stype, rbuf, rcount, rtype, comm, request);
    case ialltoallv:
      return FOR_COUNT(MPI_Ialltoallv)(sbuf, scounts, sdispls, stype, rbuf, rcounts, rdispls, rtype,
                                       comm, request);
    case ireduce: return FOR_COUNT(MPI_Ireduce)(sbuf, rbuf, rcount, rtype, op, root, comm, request);
    case iallreduce: return FOR_COUNT(MPI_Iallreduce)(sbuf, rbuf, rcount, rtype, op, comm, request);
    case isend: return FOR_COUNT(MPI_Isend)(sbuf, scount, stype, root, call.tag, comm, request);
    case irecv: return FOR_COUNT(MPI_Irecv)(rbuf, rcount, rtype, root, call.tag, comm, request);
    case recv:
      return FOR_COUNT(MPI_Recv)(rbuf, rcount, rtype, root, call.tag, comm, MPI_STATUS_IGNORE);
    case wait: return MPI_Wait(request, MPI_STATUS_IGNORE);
    case comm_dup: return MPI_Comm_dup(comm, &call.new_comm);
    case comm_split: return MPI_Comm_split(comm, root, call.tag, &call.new_comm);
    case comm_free: return MPI_Comm_free(&call.comm);
    case init: return MPI_Init(nullptr, nullptr);
    case finalize: return MPI_Finalize();
  }
  return MPI_ERR_OTHER;
}

/// Fortran has no null arrays, so each gets at least `length` entries.
Call::Converted convert(const BufferArguments& buffer, std::size_t length) {
  Call::Converted arrays{.counts = buffer.counts, .displacements = buffer.displacements};
  length = std::max(length, buffer.counts.size());
  arrays.counts.resize(length);
  arrays.displacements.resize(length);
  arrays.large_counts.assign(arrays.counts.begin(), arrays.counts.end());
  arrays.large_displacements.assign(arrays.displacements.begin(), arrays.displacements.end());
  for (MPI_Datatype type : buffer.types) arrays.types.push_back(MPI_Type_c2f(type));
  if (length > 0) arrays.types.resize(length, MPI_Type_c2f(MPI_DATATYPE_NULL));
  return arrays;
}

FortranBuffer in_fortran(const BufferArguments& buffer, const Call::Converted& arrays, bool large) {
  FortranBuffer result{.address = buffer.address,
                       .counts = arrays.counts.data(),
                       .displacements = arrays.displacements.data(),
                       .types = arrays.types.data(),
                       .in_place = buffer.address == MPI_IN_PLACE ? 1 : 0,
                       .bottom = buffer.bottom ? 1 : 0,
                       .count = buffer.count,
                       .type = MPI_Type_c2f(buffer.type)};
  if (large) {
    result.counts = arrays.large_counts.data();
    result.displacements = arrays.large_displacements.data();
  }
  return result;
}

int invoke_in_fortran(Call& call, void (*entry)(FortranCall*), bool large = false) {
  FortranCall fortran{};
  fortran.name.fill(' ');
  std::ranges::copy(name_of(call.function), fortran.name.begin());
  // Handles can be converted only between these two.
  if (call.function == Function::init || call.function == Function::finalize) {
    entry(&fortran);
    return fortran.error;
  }
  MPI_Comm_size(MPI_COMM_WORLD, &fortran.peers);
  call.converted_send = convert(call.send, fortran.peers);
  call.converted_receive = convert(call.receive, fortran.peers);
  fortran.send = in_fortran(call.send, call.converted_send, large);
  fortran.receive = in_fortran(call.receive, call.converted_receive, large);
  fortran.comm = MPI_Comm_c2f(call.comm);
  fortran.op = MPI_Op_c2f(call.op);
  fortran.root = call.root;
  fortran.tag = call.tag;
  fortran.request = MPI_Request_c2f(call.request);
  fortran.new_comm = MPI_Comm_c2f(call.new_comm);
  entry(&fortran);
  call.comm = MPI_Comm_f2c(fortran.comm);
  call.request = MPI_Request_f2c(fortran.request);
  call.new_comm = MPI_Comm_f2c(fortran.new_comm);
  return fortran.error;
}

void describe(std::ostream& out, const char* side, const BufferArguments& buffer) {
  if (buffer.description.empty()) return;
  out << "; " << side << ' ';
  if (buffer.bottom) {
    out << "MPI_BOTTOM";
  } else if (buffer.address == MPI_IN_PLACE) {
    out << "MPI_IN_PLACE";
  } else {
    out << buffer.address;
  }
  out << ", count " << buffer.count;
  if (!buffer.counts.empty()) out << ", counts";
  for (const int count : buffer.counts) out << ' ' << count;
  if (!buffer.displacements.empty()) out << ", displacements";
  for (const int displacement : buffer.displacements) out << ' ' << displacement;
  out << ", " << buffer.description;
}

}  // namespace

std::string name_of(Binding binding) {
  constexpr std::array names{"c", "c_large", "mpif.h", "mpi", "mpi_f08", "mpi_f08_large"};
  return names.at(static_cast<std::size_t>(binding));
}

std::string name_of(Function function) {
  // clang-format off
  constexpr std::array names{
      "Barrier", "Bcast", "Gather", "Gatherv", "Scatter", "Scatterv", "Allgather", "Allgatherv",
      "Alltoall", "Alltoallv", "Alltoallw", "Reduce", "Allreduce", "Reduce_scatter",
      "Reduce_scatter_block", "Scan", "Exscan",
      "Ibarrier", "Ibcast", "Igather", "Iscatter", "Iallgather", "Ialltoallv", "Ireduce",
      "Iallreduce",
      "Isend", "Irecv", "Recv", "Wait", "Comm_dup", "Comm_split", "Comm_free", "Init", "Finalize"};
  // clang-format on
  return names.at(static_cast<std::size_t>(function));
}

std::vector<Binding> all_bindings() {
  std::vector bindings{Binding::c, Binding::mpif_h, Binding::mpi, Binding::mpi_f08};
  if (MPI_VERSION >= 4) bindings.push_back(Binding::c_large);
  if (call_through_mpi_f08_large != nullptr) bindings.push_back(Binding::mpi_f08_large);
  return bindings;
}

std::vector<Function> all_collectives() {
  std::vector<Function> collectives;
  for (int i = 0; i <= static_cast<int>(Function::exscan); ++i) {
    collectives.push_back(static_cast<Function>(i));
  }
  return collectives;
}

int invoke(Call& call, Binding binding) {
  switch (binding) {
    case Binding::mpif_h: return invoke_in_fortran(call, call_through_mpif_h);
    case Binding::mpi: return invoke_in_fortran(call, call_through_mpi);
    case Binding::mpi_f08: return invoke_in_fortran(call, call_through_mpi_f08);
    case Binding::mpi_f08_large: return invoke_in_fortran(call, call_through_mpi_f08_large, true);
#if MPI_VERSION >= 4
    case Binding::c_large: {
      const auto& send = call.converted_send = convert(call.send, 0);
      const auto& receive = call.converted_receive = convert(call.receive, 0);
      return invoke_in_c(
          call, array_or_null(send.large_counts), array_or_null(send.large_displacements),
          array_or_null(receive.large_counts), array_or_null(receive.large_displacements));
    }
#endif
    default:
      return invoke_in_c(call, array_or_null(call.send.counts),
                         array_or_null(call.send.displacements), array_or_null(call.receive.counts),
                         array_or_null(call.receive.displacements));
  }
}

std::string describe(const Call& call) {
  std::ostringstream out;
  out << "MPI_" << name_of(call.function) << ' ' << call.description << "; root or peer "
      << call.root;
  describe(out, "send", call.send);
  describe(out, "receive", call.receive);
  return out.str();
}

}  // namespace random_calls
