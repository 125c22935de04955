#include "protocol/wire.h"

#include "protocol/names.h"

namespace shoal {

ObjectRef from_wire(const wire::ObjectRef& object) {
  require_valid(object.size() > 0 && object.size() <= limits::kObjectSize, "size of an object");
  return {Hash::from_raw(object.id()), object.size()};
}

void to_wire(const ObjectRef& object, wire::ObjectRef* message) {
  message->set_id(object.id.raw());
  message->set_size(object.size);
}

Offer from_wire(const wire::Offer& offer) {
  require_valid(is_label(offer.version()) && offer.requirements().size() <= limits::kRequirementsSize,
                "offer");
  return {offer.version(), Hash::from_raw(offer.release()), from_wire(offer.layout()),
          offer.channel(), offer.first_sequence(),          offer.requirements()};
}

void to_wire(const Offer& offer, wire::Offer* message) {
  message->set_version(offer.version);
  message->set_channel(offer.channel);
  message->set_first_sequence(offer.first_sequence);
  message->set_requirements(offer.requirements);
  message->set_release(offer.release.raw());
  to_wire(offer.layout, message->mutable_layout());
}

}  // namespace shoal
