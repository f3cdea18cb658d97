#include "coordinator/lab/lab.h"
#include "coordinator/rpc/access.h"
#include "coordinator/rpc/services.h"
#include "paddock/v1/enrolment.grpc.pb.h"

namespace paddock {
namespace {

class EnrolmentService : public v1::EnrolmentService::Service {
 public:
  explicit EnrolmentService(Lab& lab) : lab_(&lab) {}

  grpc::Status Enrol(grpc::ServerContext* /*context*/, const v1::EnrolRequest* request,
                     v1::EnrolResponse* response) override {
    return Answer([&] {
      response->set_certificate(lab_->Enrol(request->secret(), request->certificate_request()));
    });
  }

 private:
  Lab* lab_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeEnrolmentService(Lab& lab) {
  return std::make_unique<EnrolmentService>(lab);
}

}  // namespace paddock
